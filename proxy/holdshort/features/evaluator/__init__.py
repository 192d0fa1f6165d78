"""A language model's opinion of each hold. It can raise a hold's tier, and do nothing else.

Start at `service`, which works through the queue. `chat` builds the prompt, calls the model and
reads its reply. `evaluations` stores the opinion, and applies it to the hold.

    policy:   evaluator
    tables:   evaluations
    manual:   docs/policy.md#a-models-opinion
"""
