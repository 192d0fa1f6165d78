# Reads pass and writes wait for a person. docs/policy.md says how to change that.
version: 1
