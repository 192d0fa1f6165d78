"""Who may do what: roles, personal tokens, and telling whose token one is."""
