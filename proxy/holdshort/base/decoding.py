"""Text files as editors and shells save them: UTF-8, UTF-16 or UTF-32, with or without a BOM."""

import io
import json


def as_text(source: io.BufferedReader) -> io.TextIOWrapper:
    """For text that starts with ASCII. Bytes that are not UTF-8 become lone surrogates."""
    encoding = json.detect_encoding(source.peek(4)[:4])
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return io.TextIOWrapper(source, encoding, errors)
