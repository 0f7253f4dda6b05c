"""Waivers, the gate, history and comparison."""
