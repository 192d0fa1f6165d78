"""Which tokens are one credential, as far as their issuers' answers show it."""
