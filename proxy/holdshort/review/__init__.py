"""What helps people to review well: previews, canaries' faults, the daily cap's relief, vigilance.

Previews and faults are pure: the gate reads the origin for them.
"""
