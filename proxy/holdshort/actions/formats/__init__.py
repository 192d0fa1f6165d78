"""Body formats, each read into Fields. `actions.parsed` chooses between them."""
