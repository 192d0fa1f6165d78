"""The life of a hold, and kills: the only code that changes their state.

Nearly everything here is a function of a Transaction, so each change and its audit event are
committed together or not at all, and the rules exist once for every kind of store.
"""
