"""Sockets, names and certificates."""
