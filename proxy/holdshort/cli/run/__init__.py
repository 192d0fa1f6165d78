"""`holdshort run`: the one place that wires the parts together."""
