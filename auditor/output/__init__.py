"""Writes an audit to its folder."""
