"""What a request is and does. Pure: no I/O, no clock."""
