"""Finds secrets in YAML, and in JSON whose own fields say that it has some."""

import base64
import binascii
import codecs
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto

from holdshort.base.workers import pace
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.limits import ValueBudget
from holdshort.request.formats.yaml_tree import Invalid, YamlNode, compose
from holdshort.request.redaction.credential_fields import is_credential, is_labelled_credential
from holdshort.request.redaction.text_secrets import inert_part
from holdshort.request.scanning import Pattern, Span

# So that a character is a byte, and no byte is one that YAML forbids.
_TO_ASCII = bytes(b if 32 <= b < 127 or b in b"\t\r\n" else ord("x") for b in range(256))
_ANCHOR_AND_TAG = Pattern(r"^(?:[&!]\S*(?:\s+|$))+")
_NOTHING = ("~", "null", "true", "false")
_SECRET_KEYS = {"apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData"}


class Why(Enum):
    NAME = auto()
    """Its own name promises a credential."""
    PACK = auto()
    LABEL = auto()
    """Another field says so."""


def yaml_spans(
    data: bytes, names: frozenset[str], room: ValueBudget, *, is_declared: bool
) -> tuple[dict[Span, Why], list[Span]]:
    """The secrets, and the blocks of text that could hold more.

    Unless it `is_declared` as YAML or JSON it may be a script, so only inert values count.
    If it is, this raises Unreadable past a limit.
    """
    documents: list[YamlNode] = []
    plain = data.replace(codecs.BOM_UTF8, b"\n\n\n", data.startswith(codecs.BOM_UTF8))
    # libyaml refuses the surrogates with which JSON escapes an emoji.
    plain = plain.translate(_TO_ASCII).replace(b"\\ud", b"\\u0").replace(b"\\uD", b"\\u0")
    with suppress(Invalid) if is_declared else suppress(Invalid, Unreadable):
        compose(plain.decode(), documents, room)
    hidden: dict[YamlNode, Why] = {}
    visible: set[YamlNode] = set()
    for document in documents:
        for node, why in _scalars(document, None, names):
            if why:
                hidden[node] = why
            else:
                visible.add(node)
    spans = {}
    for node, why in hidden.items():
        pace()
        # By an alias, a "password" could also be the recipient.
        if node.text and node not in visible and (node.style or node.text.lower() not in _NOTHING):
            span = _content(plain, node)
            if part := span if is_declared else _inert(plain, span, node):
                spans[part] = why
    blocks = (_content(plain, node) for node in (*visible, *hidden) if node.style in ("|", ">"))
    # From the start of its first line, or the others would seem to be indented under that.
    return spans, [
        (plain.rfind(b"\n", 0, a) + 1, b) for a, b in blocks if a < b and (a, b) not in spans
    ]


def _scalars(
    node: YamlNode, why: Why | None, names: frozenset[str]
) -> Iterator[tuple[YamlNode, Why | None]]:
    pace()
    if node.kind == "scalar":
        yield node, why
    elif node.kind == "list":
        for each in node.children:
            yield from _scalars(each, why, names)
    else:
        labelled = _labelled(node)
        for key, value in node.pairs:
            yield key, None
            own = None
            if key.text.lower() in names:
                own = Why.PACK
            elif value.kind == "scalar" and is_credential(key.text.encode(), value.text.encode()):
                own = Why.NAME
            elif key.text in labelled:
                own = Why.LABEL
            yield from _scalars(value, why or own, names)


def _labelled(node: YamlNode) -> set[str]:
    """The names of a map's fields that its other fields call secret."""
    fields = {key.text: value for key, value in node.pairs}
    texts = {name: value.text for name, value in fields.items() if value.kind == "scalar"}
    if texts.get("kind") == "Secret" and fields.keys() <= _SECRET_KEYS:
        # Many APIs take a `data`, and would ignore a `kind` that was added to hide it.
        entries = fields["data"].children[1::2] if "data" in fields else []
        return {"stringData", "data"} if all(map(_is_base64, entries)) else {"stringData"}
    values = {name for name in texts if name.lower().endswith("value")}
    if "SecureString" in (texts.get("Type"), texts.get("type")):
        return values
    labels = [
        text for name, text in texts.items() if name.lower().endswith(("name", "key", "path"))
    ]
    return {
        name
        for name in list(values)[:4]
        for label in labels[:4]
        if is_labelled_credential(label.encode(), texts[name].encode())
    }


def _is_base64(node: YamlNode) -> bool:
    try:
        base64.b64decode("".join(node.text.split()).encode(), validate=True)
    except binascii.Error:
        return False
    return node.kind == "scalar" and not node.text.isdigit()


def _content(data: bytes, node: YamlNode) -> Span:
    """Of a scalar, less its anchor, its tag and its marks."""
    start, end = node.span
    if found := _ANCHOR_AND_TAG.search(data[start:end]):
        start += found[1]
    if node.style in ("|", ">"):
        lines = data[start:end].partition(b"\n")[2]
        start = end - len(lines.lstrip())
        return start, start + len(lines.strip())
    return (start + 1, end - 1) if node.style else (start, end)


def _inert(data: bytes, span: Span, node: YamlNode) -> Span | None:
    # A plain value with a space is as likely a sentence.
    if " " in node.text and node.style not in ("'", '"'):
        return None
    return inert_part(data, span, is_quoted=node.style in ("'", '"'), stands_alone=True)
