"""Reads tables from wherever they are kept into typed parts that an engine can scan."""
