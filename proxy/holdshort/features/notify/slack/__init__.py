"""Slack: a message for each hold, kept up to date, and decisions made from its buttons."""
