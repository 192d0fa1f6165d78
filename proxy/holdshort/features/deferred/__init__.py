"""Later delivery: Holdshort keeps a request, and sends it on approval with no client attached.

`hooks` stores the request as a `stored_request`, and `sender` sends it.

    policy:   a rule's deliver
    tables:   parcels
    manual:   docs/agents.md#later-delivery
"""
