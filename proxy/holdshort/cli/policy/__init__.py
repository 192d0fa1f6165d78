"""`holdshort policy`. Each command imports the engine itself, so that the others start quickly."""
