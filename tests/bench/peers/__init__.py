"""Holdshort beside its peers, on loopback. docs/measurements.md has the method."""
