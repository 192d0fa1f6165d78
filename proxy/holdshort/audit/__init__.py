"""The audit log: a hash chain of events, each written in the transaction that makes its change.

Start with `chain`, which appends and reads events. `feed` passes new ones to the rest of the
process, and `seen_events` helps to detect a restored backup.

`signer` signs `checkpoints` into the process's log, with one of the `keys`. `verify` checks the
chain, and with `evidence` also those checkpoints. `export` and `sqlite_export` write it out.
"""
