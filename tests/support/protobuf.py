"""Kubernetes' protobuf, written by field number."""

PROTOBUF = "application/vnd.kubernetes.protobuf"


def message(*fields):
    """Each field is its number, and then a number, text or an encoded message."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value % (1 << 64))
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def wrapped(version, kind, *fields):
    """As client-go sends an object."""
    type_ = message((1, version), (2, kind))
    return b"k8s\0" + message((1, type_), (2, message(*fields)), (3, ""), (4, ""))


def secret(name, **data):
    entries = ((2, message((1, key), (2, value))) for key, value in data.items())
    return wrapped("v1", "Secret", (1, message((1, name))), *entries, (3, ""))


def _varint(number):
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])
