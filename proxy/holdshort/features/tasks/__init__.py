"""The rest of a task: one approval that also covers an agent's next requests, within bounds.

A task is a grant of kind `task`, so `grants` counts, lists and revokes it. Start at `approving`,
which gives one. `scopes` finds what a request acts on, `bounds` is what the approver is offered,
`covering` says which requests a task lets through, `apart` which waiting holds it leaves for a
person, and `ending` how it ends early.

    policy:   a pack's scopes
    tables:   scopes; the columns task_hold, scope, effects and sentence of grants
    routes:   `task` in /v1/holds/{id}/approve; the agent API's /v1/tasks/end
    commands: approve --task
    manual:   docs/approvers.md#the-rest-of-a-task
"""
