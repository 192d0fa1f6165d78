"""Makes a copy of a request with no credentials, for people to see and for the store to keep.

Start at `show` in `redact`. Most other modules find spans of bytes to replace:

    by name     credential_fields, and named_secrets for a pack's names
    by shape    token_shapes, such as `ghp_…`
    by value    echoes, where a request repeats one of its own credentials
    in a text   written_secrets, which calls yaml_secrets, sql_secrets and text_secrets

`subjects` limits them all, so that an agent cannot hide its target by calling it a secret.
"""
