"""What keeps the five promises. It imports no feature and no listener.

    gate/    the path of one request, on the event loop. Start at `gate.gate`.
    holds/   a hold's life, as functions of one store transaction
    kills/   the kill switch
    hooks    where features join in
    node     what all of one proxy's requests share
    offload  which work on a request runs on a thread

A write is held and sent in these steps:

1. A listener calls `Gate.admit`, which has the policy judge the request.
2. `gate.describing` makes a copy with no credentials, and a fingerprint of the real request.
3. `holds.matching.arrive` finds the hold with that fingerprint, or opens one.
4. `gate.waiting` keeps the client waiting. A person's `holds.decisions.approve` writes an audit
   event, on which `gate.waiting_room` wakes the client.
5. `holds.matching.look_again` checks kills, expiry and the policy again. In the same transaction,
   `holds.sending.claim` moves the hold from `approved` to `sending`, which only one request can do.
6. The listener gets an `ApprovedPermit`, connects, calls its `depart`, and sends the client's own
   request. The permit records how that went, through `holds.sending`.
"""
