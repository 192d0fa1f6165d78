"""Asks a language model for its opinion of each hold. docs/policy.md says what that can do.

`prompt` is what the model sees, `chat` the call, `reply` what is taken from its answer, and
`service` the queue. What an opinion does to a hold is in `holds.evaluations`.
"""
