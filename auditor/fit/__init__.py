"""Estimators, the fitted model and the statistics that need every row."""
