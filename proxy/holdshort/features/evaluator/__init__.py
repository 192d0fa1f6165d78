"""A language model's opinion of each hold. It can raise a hold's tier, and do nothing else.

Start at `service`, the queue. `prompt` is what the model sees, `chat` the call, and `reply` what is
taken from its answer. `evaluations` is what an opinion does to a hold.

    policy:   evaluator
    tables:   evaluations
    manual:   docs/policy.md#a-models-opinion
"""
