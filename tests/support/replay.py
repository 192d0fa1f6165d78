"""Each hold's state, rebuilt from the audit log alone."""


def replay(events):
    """A hold with a gap in its history gets a state that says so."""
    states = {}
    for event in events:
        if event["type"].startswith("hold.") and "to" in event:
            hold = event["hold"]
            follows = states.get(hold) == event.get("from")
            states[hold] = event["to"] if follows else f"a gap before event {event['seq']}"
    return states
