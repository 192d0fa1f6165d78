"""What an approver is shown of a request's effect. Pure: the gate does the reading."""
