"""Applies a policy's rules to a request. Start at `judgement`, then `decide` in `ruleset`.

`packs` and `index` find the rules that could match, `scope` gives their conditions the request's
values, and `combining` merges the verdicts. `exposure` then raises the result for leaked secrets.
"""
