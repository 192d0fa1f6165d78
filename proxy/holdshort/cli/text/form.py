"""A question's fields as text: describes each, and parses what is typed into it.

Limits and formats are only described here. The admin API checks them.
"""

import math

from holdshort.base.errors import HoldshortError
from holdshort.base.text import inert
from holdshort.cli.api import ApiDocument
from holdshort.cli.text.lines import MARGIN, Line, quoted

_LEAVE_OUT = "-"

_BOOLEANS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_FORMATS = {
    "email": "an email address",
    "uri": "a full URL",
    "date": "a date, as 2027-01-31",
    "date-time": "a time, as 2027-01-31T09:30:00Z",
}


class InvalidValue(HoldshortError):
    """What was typed is not a valid value for the field."""


def describe(field: ApiDocument) -> list[Line]:
    """The field's title, description and options, and then what it accepts."""
    name = field["name"] if _title(field) == field["name"] else f"{_title(field)} ({field['name']})"
    lines = [Line(name, "title", MARGIN)]
    lines += quoted(field["description"], f"{MARGIN}  ") if field["description"] else []
    lines += (
        Line(_option(option), lead=f"{MARGIN}  {key:>3}  ") for key, option in _keyed(field).items()
    )
    if field["pattern"]:
        lines.append(Line(field["pattern"], lead=f"{MARGIN}  Pattern: "))
    if field["default"] is not None:
        lines.append(Line(_format_value(field, field["default"]), lead=f"{MARGIN}  Default: "))
    return [*lines, Line(f"{_requirements(field)}.", "quiet", "    ")]


def how_to_skip(field: ApiDocument) -> str:
    if field["default"] is None:
        return "" if field["required"] else "Enter alone leaves it out."
    return "Enter alone takes the default" + ("." if field["required"] else ", and - nothing.")


def answered(fields: list[ApiDocument], content: ApiDocument) -> list[Line]:
    if not fields:
        return [Line("Accept. There are no fields to fill in.", lead="  ")]
    return [
        line
        for field in fields
        for line in (
            Line(_title(field), lead=MARGIN),
            Line(_format_value(field, content[field["name"]]), "title", f"{MARGIN}  → ")
            if field["name"] in content
            else Line("no answer", "quiet", f"{MARGIN}    "),
        )
    ]


def _format_value(field: ApiDocument, value: object) -> str:
    if isinstance(value, list):
        return ", ".join(_format_value(field, each) for each in value) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    chosen = (_option(each) for each in field["options"] or () if each["value"] == value)
    return next(chosen, str(value))


def parse_typed(field: ApiDocument, text: str) -> object | None:
    """The value of what a person typed at a prompt, or None to leave the field out."""
    text = text.strip()
    if not text:
        if field["default"] is None and field["required"]:
            raise InvalidValue("This needs an answer.")
        default: object = field["default"]
        return default
    if text == _LEAVE_OUT and not field["required"]:
        return [] if field["type"] == "choices" else None
    if field["type"] == "choices":
        return list(dict.fromkeys(_picked(field, each.strip()) for each in text.split(",")))
    return _picked(field, text) if field["type"] == "choice" else parse_exact(field, text)


def parse_exact(field: ApiDocument, text: str) -> object:
    """The value that a script gave. An option is named by its value alone."""
    match field["type"]:
        case "boolean":
            if (truth := _BOOLEANS.get(text.lower())) is None:
                raise InvalidValue("Give yes or no.")
            return truth
        case "integer" | "number":
            return _number(text, is_whole=field["type"] == "integer")
    return text


def _number(text: str, *, is_whole: bool) -> float:
    for convert in (int,) if is_whole else (int, float):
        try:
            if math.isfinite(number := convert(text)):
                return number
        except (ValueError, OverflowError):
            continue
    raise InvalidValue(
        "Give a whole number, such as 12." if is_whole else "Give a number, such as 12.5."
    )


def _picked(field: ApiDocument, text: str) -> str:
    keyed = _keyed(field)
    options = {inert(each["value"]): each for each in keyed.values()} | keyed
    if text not in options:
        first, last = next(iter(keyed)), next(reversed(keyed))
        raise InvalidValue(f"Give an option's value, or its key: {first} to {last}.")
    value: str = options[text]["value"]
    return value


def _keyed(field: ApiDocument) -> dict[str, ApiDocument]:
    """Numbers the options. If they are numbers themselves, the keys are #1, #2 and so on."""
    options = field["options"] or ()
    are_numbers = any(each[part].isdigit() for each in options for part in ("value", "label"))
    return {f"{'#' * are_numbers}{place}": each for place, each in enumerate(options, 1)}


def _title(field: ApiDocument) -> str:
    title: str = (field["title"] or "").strip() or field["name"]
    return title


def _option(option: ApiDocument) -> str:
    """Shows the value beside its label, since the value is what the agent gets."""
    label, value = option["label"], option["value"]
    return f"{label}" if label == value else f"{label} [{value}]"


def _requirements(field: ApiDocument) -> str:
    bounds = _range(field["minimum"], field["maximum"])
    length = _range(field["min_length"] or None, field["max_length"])
    by_type: dict[str, list[str | None]] = {
        "boolean": ["yes or no"],
        "integer": ["a whole number", bounds],
        "number": ["a number", bounds],
        "choice": ["one of these"],
        "choices": [f"{length or 'any'} of these, with commas between"],
    }
    words = by_type.get(
        field["type"], [_FORMATS.get(field["format"], "text"), length and f"length {length}"]
    )
    return f"{'Required' if field['required'] else 'Optional'}: {', '.join(filter(None, words))}"


def _range(least: float | None, most: float | None) -> str | None:
    if least is None:
        return None if most is None else f"at most {most}"
    return f"at least {least}" if most is None else f"from {least} to {most}"


class Draft:
    """An answer that is being filled in, one field at a time."""

    def __init__(self, fields: list[ApiDocument]) -> None:
        self.fields = fields
        self.content: ApiDocument = {}
        self._typed: dict[str, str] = {}
        self._left = list(fields)

    @property
    def field(self) -> ApiDocument | None:
        """The one to ask for now. None once the answer is whole."""
        return self._left[0] if self._left else None

    @property
    def place(self) -> str:
        return f"Field {self.fields.index(self._left[0]) + 1} of {len(self.fields)}"

    @property
    def text(self) -> str:
        """What was typed for this field before."""
        return self._typed.get(self._left[0]["name"], "") if self._left else ""

    def enter(self, text: str) -> None:
        """Raises InvalidValue."""
        name, value = self._left[0]["name"], parse_typed(self._left[0], text)
        self._typed[name] = text
        self.content.pop(name, None)
        if value is not None:
            self.content[name] = value
        del self._left[0]

    def go_back(self) -> None:
        place = self.fields.index(self._left[0]) if self._left else len(self.fields)
        if place:
            self._left.insert(0, self.fields[place - 1])

    def reopen(self, name: str | None) -> bool:
        """Ask for this field alone again. Returns whether there is one."""
        self._left = [each for each in self.fields if each["name"] == name]
        return bool(self._left)

    def start_over(self) -> None:
        self._left = list(self.fields)
