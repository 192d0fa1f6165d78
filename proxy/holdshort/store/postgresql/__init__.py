"""The store in PostgreSQL, which a fleet shares. It needs the extra of that name."""
