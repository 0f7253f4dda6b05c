"""Estimators, covariances and the fitted model."""
