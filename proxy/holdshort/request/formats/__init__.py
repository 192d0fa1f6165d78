"""Parses bodies into Fields, with one module for each format. Start at `choice`.

`encoding` decompresses a body first. Every parser stays within `limits`, and marks the names that
an origin's own parser might read differently.
"""
