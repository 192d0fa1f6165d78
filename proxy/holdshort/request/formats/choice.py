"""Chooses a parser for a body. Origins often ignore Content-Type, so the content counts too."""

from collections.abc import Container
from dataclasses import replace

from holdshort.request.action import Fields
from holdshort.request.formats import form, limits
from holdshort.request.formats.ambiguity import AmbiguousObject, Pairs, pairs_of
from holdshort.request.formats.json_body import looks_like_json, may_lead_to_json, read_json
from holdshort.request.scanning import Pattern

FORM = "application/x-www-form-urlencoded"
KUBERNETES = "application/vnd.kubernetes.protobuf"

# In any other, such as UTF-7 or EBCDIC, the same bytes spell other names.
_CHARSETS = ("utf-8", "utf8", "us-ascii", "ascii", "iso-8859-1", "latin1", "windows-1252")
_JSON_CHARSETS = ("utf-16", "utf-32")
_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.%[]$+:"
_LONGEST_NAME = 256
_NAME_AFTER_AMPERSAND = Pattern(r"&[\w.%\[\]$+:-]+=")
OPAQUE = Fields(problem="The body is in no format that Holdshort reads, such as JSON or a form.")


def media_type_of(content_type: str) -> str:
    """In lower case, without parameters. Of several, the first."""
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_json_lines_type(media_type: str) -> bool:
    return media_type.endswith(("ndjson", "jsonl", "jsonlines", "json-lines"))


def is_json_type(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json", "/x-json")) or "x-amz-json" in media_type


def is_yaml_type(media_type: str) -> bool:
    return media_type.endswith(("/yaml", "+yaml", "/x-yaml", "/yml", ".yaml"))


def read_body(
    data: bytes, media_type: str, content_types: list[str], *, trusts_json: bool = False
) -> Fields:
    """Raises Unreadable past a limit. With `trusts_json`, what is labelled JSON is no form."""
    if not data:
        return Fields()
    if len(set(content_types)) > 1:
        return Fields(problem="The request has two Content-Types.")
    content_type = content_types[0] if content_types else ""
    if not _is_known_charset(content_type, data):
        return Fields(problem="The body's charset is not one that Holdshort reads.")
    if is_json_lines_type(media_type):
        return read_json(data, lines=True)
    if is_json_type(media_type) or looks_like_json(data):
        fields = read_json(data)
        if fields.problem and (lines := _undeclared_lines(data)):
            fields = lines
        if trusts_json and is_json_type(media_type):
            return fields
        if not fields.problem and not media_type.startswith("multipart/"):
            return _with_form_reading(fields, data, declared=is_json_type(media_type))
        if not fields.problem:
            return _unless_also_multipart(fields, data)
        if is_yaml_type(media_type):
            # A lenient JSON parser would take it too, and could find other names in it.
            return replace(_read_yaml(data), problem=fields.problem)
        if media_type != FORM:
            return fields
        # A lenient JSON parser may still take it, and then any name may mean something else.
        return _barely_a_form(data, "The body is neither valid JSON nor a plain form.")
    if media_type == "multipart/form-data":
        from holdshort.request.formats.multipart import read_multipart

        return read_multipart(data, content_type)
    if media_type.endswith(("/xml", "+xml")) or (media_type in ("", FORM) and _is_xml(data)):
        from holdshort.request.formats.xml_body import read_xml

        fields = read_xml(data)
        if fields.problem and media_type == FORM:
            return _barely_a_form(data, fields.problem)
        return _with_form_reading(fields, data, declared=media_type.endswith("xml"))
    if is_yaml_type(media_type) and not _is_xml(data):
        return _with_form_reading(_read_yaml(data), data, declared=False)
    if media_type == KUBERNETES:
        return _with_form_reading(_read_kubernetes(data), data, declared=False)
    if media_type == FORM and b"\0" in data and not _looks_like_form(data):
        return _barely_a_form(data, "The body is binary, not a form.")
    if media_type == FORM or (not media_type and _looks_like_form(data)):
        return form.read_form(data)
    return OPAQUE


def is_opaque(opening: bytes, media_type: str, content_types: list[str]) -> bool:
    """Whether `read_body` finds no fields in a body that starts so, whatever follows."""
    fields = read_body(opening, media_type, content_types)
    return fields is OPAQUE and not may_lead_to_json(opening)


def _read_yaml(data: bytes) -> Fields:
    from holdshort.request.formats.yaml_body import read_yaml

    return read_yaml(data)


def _read_kubernetes(data: bytes) -> Fields:
    from holdshort.request.formats.kubernetes import MAGIC, read_kubernetes

    return (data.startswith(MAGIC) and read_kubernetes(data)) or OPAQUE


def _is_known_charset(content_type: str, data: bytes) -> bool:
    for parameter in content_type.lower().split(";")[1:]:
        name, _, value = parameter.partition("=")
        value = value.strip(" \t\"'")
        if name.strip() == "charset" and value not in _CHARSETS:
            return value.startswith(_JSON_CHARSETS) and b"\0" in data[:4] and looks_like_json(data)
    return True


def _undeclared_lines(data: bytes) -> Fields | None:
    """Elasticsearch's clients label NDJSON as JSON. Other origins read only its first value."""
    fields = read_json(data, lines=True)
    if fields.problem or len(fields.value) < 2:
        return None
    names = {key.lower() for line in fields.value for key, _ in pairs_of(line)}
    return Fields(fields.value, fields.ambiguous | names)


def _unless_also_multipart(fields: Fields, data: bytes) -> Fields:
    if b"\n--" in data:
        return Fields(problem="The body reads both as JSON and as multipart.")
    return fields


def _barely_a_form(data: bytes, problem: str) -> Fields:
    """No fields to rely on, but the pairs that an origin which trusts the type would find."""
    return Fields(AmbiguousObject({}, _stray_pairs(data)), problem=problem)


def _stray_pairs(data: bytes, wanted: Container[str] | None = None) -> Pairs:
    pairs: Pairs = []
    data, size = b"&" + data, 0
    for count, (start, end) in enumerate(_NAME_AFTER_AMPERSAND.extents(data), 1):
        limits.check_count(count, limits.MAX_FIELDS, "fields")
        [(name, _)] = form.split_pairs(data[start:end])
        if wanted is None or name.partition("[")[0].lower() in wanted:
            stop = data.find(b"&", end)
            piece = data[start : stop if stop > 0 else None]
            limits.check_size(size := size + len(piece), limits.MAX_TEXT_BYTES)
            pairs += form.split_pairs(piece)
    return pairs


def _with_form_reading(fields: Fields, data: bytes, *, declared: bool) -> Fields:
    """Marks the names that an origin would find if it took the body for a form.

    Text is full of URLs. So where the type is declared, only the body's own top-level names count.
    """
    if fields.problem or not (b"&" in data or _looks_like_form(data)):
        return fields
    own = {key.lower() for key, _ in pairs_of(fields.value)}
    hidden = _stray_pairs(data, own if declared else None)
    if not hidden:
        return fields
    value = fields.value
    if isinstance(value, dict):
        value = AmbiguousObject(value, [*pairs_of(value), *hidden])
    return replace(fields, value=value, ambiguous=fields.ambiguous | form.names_in(hidden))


def _looks_like_form(data: bytes) -> bool:
    end = data.find(b"=", 0, _LONGEST_NAME)
    return end > 0 and not data[:end].translate(None, _NAME_BYTES + b"&")


def _is_xml(data: bytes) -> bool:
    return data.lstrip(b" \t\r\n\xef\xbb\xbf").startswith(b"<")
