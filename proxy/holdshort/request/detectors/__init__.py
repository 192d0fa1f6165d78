"""Finds secrets, card numbers, IBANs and personal data in an agent's bytes."""
