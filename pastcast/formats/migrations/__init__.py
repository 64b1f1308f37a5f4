"""Raises what an earlier release stored to the formats of today."""
