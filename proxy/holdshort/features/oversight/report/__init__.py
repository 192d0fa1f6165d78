"""The oversight report: what the store and the policy say of a period, as one page."""
