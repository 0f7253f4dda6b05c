"""Audits a linear regression."""
