"""Turns a formula and rows into a design matrix."""
