"""Finds secrets, card numbers, IBANs and personal data in what an agent sends.

Start at `search`. It runs four detectors: `credentials`, `cards`, `ibans` and `personal`.
"""
