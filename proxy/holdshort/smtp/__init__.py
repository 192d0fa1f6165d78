"""The SMTP listener: each mail is put to the gate, and relayed if it gets a Permit."""
