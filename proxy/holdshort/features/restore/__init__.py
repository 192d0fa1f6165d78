"""Notices that the store was restored from a backup, which could bring back a used approval.

`guard` wraps the store and checks each write. `restores` revokes what cannot be trusted.

    tables:   whereabouts
    commands: store restored
    manual:   docs/operations.md#back-up-and-restore
"""
