"""The audit log: a hash chain, appended to in the transaction that makes each change."""
