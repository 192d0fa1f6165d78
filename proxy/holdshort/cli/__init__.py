"""The commands, and the one place that wires the parts together.

Every command's module is imported at start, so each imports what is slow inside its functions:
`holdshort kill` must not wait for a proxy library to load.
"""
