"""Help for a policy's author.

`testing` runs a policy's tests, `replay` judges the `traffic` that `recording` wrote, `importing`
drafts a pack from an OpenAPI file, and `suggest_rule` drafts a rule for what is always approved.

    policy:   tests
    commands: policy test, policy replay, policy import, run --record
    manual:   docs/policy.md#test-and-roll-out
"""
