"""Body formats, each read into Fields. `choice` chooses between them."""
