"""Drafting a pack from an OpenAPI file: read the spec, guess at each call, write the draft."""
