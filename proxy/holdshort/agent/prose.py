"""Refuses tool calls and raw data in fields meant for a person. Each check raises ValueError."""

import re2

LONGEST_CONTEXT = 4000
MOST_FACTS = 20

_LONGEST_NAME = 64
_LONGEST_FACT = 500
_TOOL = frozenset({"name", "tool", "tool_name", "function"})
_ARGUMENTS = frozenset({"arguments", "args", "parameters", "tool_input", "input"})
_CALL = re2.compile(
    r"""(?s)["'](tool_calls?|function_call|tool_name|tool_input|jsonrpc)\\?["']\s*:"""
    r"""|["'](arguments|args|parameters|input)\\?["']\s*:\s*["']?\{"""
    r"|<(\w+:)?(tool_call|tool_use|function_calls?|invoke|parameter)[\s>]"
    r"|^\s*[\w.]+\(\s*(\{|\w+\s*=).*\)\s*$"
)
_DATA = re2.compile(r"""(?s)^\s*(```\w*\s*)?\[?\s*\{\s*["'].*\}\s*\]?\s*(```)?\s*$""")
_NO_CALL = (
    "has a tool call or raw data in it, which a person cannot judge. Say it in plain words. "
    'An HTTP request belongs in the "request" of an approval, and facts in a flat "context"'
)


def sentences(text: str) -> str:
    if not any(char.isprintable() and not char.isspace() for char in text):
        raise ValueError("must not be empty")
    if _CALL.search(text) or _DATA.search(text):
        raise ValueError(_NO_CALL)
    return _plain(text).strip()


def context(value: object) -> object:
    if value is None or value == {} or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, str) and len(value) <= LONGEST_CONTEXT:
        return sentences(value)
    if not isinstance(value, dict) or len(value) > MOST_FACTS:
        raise ValueError(
            f"must be text of at most {LONGEST_CONTEXT:,} characters, "
            f"or an object of at most {MOST_FACTS} facts"
        )
    if not (_TOOL.isdisjoint(value) or _ARGUMENTS.isdisjoint(value)):
        raise ValueError(_NO_CALL)
    for name, fact in value.items():
        if isinstance(fact, dict | list):
            raise ValueError("must be flat: each value is text, a number, true, false or null")
        if len(name) > _LONGEST_NAME or len(str(fact)) > _LONGEST_FACT:
            raise ValueError(
                f"takes names of at most {_LONGEST_NAME} characters, "
                f"and values of at most {_LONGEST_FACT}"
            )
        if _CALL.search(_plain(f"{name} {fact}")):
            raise ValueError(_NO_CALL)
    return value


def _plain(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text
