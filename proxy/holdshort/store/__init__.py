"""Transactions and migrations. What the rows mean is for the layers above.

Work is a plain function of a Transaction, run on a thread of the store's. Writes run one at a
time, across every process that shares the store, so a function sees no change but its own.
"""
