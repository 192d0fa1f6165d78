"""Recognises a refreshed token as the same credential, so that a retry keeps its approval.

Start at `exchanges`, which reads a request for a token and its answer. `issuers` says which hosts
are trusted to give such an answer.
"""
