"""The agent's resolver: `server` carries the messages, and `resolver` answers them."""
