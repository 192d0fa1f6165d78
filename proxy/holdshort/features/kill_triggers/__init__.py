"""Kills that need no admin API: a file, a signal, and tripwires that count refusals.

Each calls `KillSwitch.trip`.

    policy:   tripwires
    manual:   docs/operations.md#the-kill-file
"""
