"""Holds that an agent opens itself: ahead of a request, for a described action, or as a question.

Start at `asking`. `ahead` matches the real request to a hold that was opened for it, by its sketch.
`agent_holds` opens the holds that send nothing, and `answering` takes a person's answer to a form.

    tables:   sketches, replies
    routes:   the agent API's /v1/approvals and /v1/questions; /v1/holds/{id}/answer
    commands: answer
    manual:   docs/agents.md#ask-ahead
"""
