"""Settles what each column holds, from all of its cells, and converts it."""
