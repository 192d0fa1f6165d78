"""Several holds, decided with one action.

`groups` finds the pending holds that are alike. `comparing` says what differs between them, and
`outliers` which are unlike the rest. Those three decide nothing. In `deciding`,
each hold gets a decision of its own, with every check that it would get alone.

Nothing here asks whether a hold is a canary, so one is treated as a real hold with its fault is.

    columns:  decisions.batch, decisions.batch_size
    routes:   /v1/holds/approve, /v1/holds/reject, /v1/holds/{id}/alike, /v1/queue
    commands: approve and reject, with several ids
    manual:   docs/approvers.md#decide-several-at-once
"""
