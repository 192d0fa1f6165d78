# Reads pass and writes wait for a person. docs/policy.md says how to change that.
version: 1
rules:
  # The proxies share a network with these, and must not carry an agent's requests to them.
  - name: the-fleet-itself
    match: {host: [postgres, serve]}
    deny: This host is part of the gate.
