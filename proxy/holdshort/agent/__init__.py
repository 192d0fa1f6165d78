"""What agents meet: Holdshort's replies, and the agent API."""
