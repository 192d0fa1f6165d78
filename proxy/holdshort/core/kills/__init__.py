"""The kill switch. Start at `switch`, which stops requests in memory before anything is stored.

`kills` is the store's record of them. `kill_journal` keeps on disk those that the store could not
take.
"""
