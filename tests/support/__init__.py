"""The end-to-end harness: a recording origin, the running product, and clients for it."""
