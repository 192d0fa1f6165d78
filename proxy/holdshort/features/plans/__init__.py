"""Plans: one hold for many requests, each of which then passes once.

Start at `planning`, which makes a plan's `steps` from written `requests`, from Kubernetes
`manifests` or from a `terraform` plan. `showing` words them for the approver, and `plan_holds`
stores them. Approving gives a grant, and `using` says whether it covers a real request, which
`kubernetes_writes` and `aws_calls` read off the wire.

    tables:   plan_steps
    routes:   the agent API's /v1/approvals with `requests`, and /v1/plans
    commands: plan
    manual:   docs/agents.md#plans
"""
