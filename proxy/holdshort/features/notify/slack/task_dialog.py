"""The inputs with which an approver changes a task's bounds, and reading them back."""

from collections.abc import Mapping

from holdshort.base.errors import HoldshortError
from holdshort.base.units import format_duration, parse_duration
from holdshort.features.notify.slack.api import Json
from holdshort.features.notify.slack.blocks import label
from holdshort.features.tasks.bounds import Bounds

type Entered = Mapping[str, str | list[str]]
"""What is in each input, unchecked."""


class BadInput(HoldshortError):
    def __init__(self, block: str, why: str) -> None:
        super().__init__(why)
        self.block = block


def inputs(task: Bounds) -> list[Json]:
    options = {
        each: {"text": label(each), "value": each}
        for each in (*task.effects, *task.addable_effects)
    }
    count = {"type": "number_input", "is_decimal_allowed": False, "min_value": "1"}
    effects = {
        "type": "checkboxes",
        "options": list(options.values()),
        "initial_options": [options[each] for each in task.effects],
    }
    return [
        _input("count", "Up to this many requests", count | {"initial_value": str(task.count)}),
        _input("scope", "To", _line(task.scope)),
        _input("duration", "For", _line(format_duration(task.duration, exact=True))),
        _input("effects", "With these effects", effects),
    ]


def entered(values: Json) -> Entered:
    """From a submitted dialog's state. Raises LookupError and TypeError."""
    typed = {name: values[name][name]["value"] or "" for name in ("count", "scope", "duration")}
    chosen = values["effects"]["effects"]["selected_options"]
    return typed | {"effects": [str(each["value"]) for each in chosen]}


def changes(given: Entered) -> dict[str, object]:
    """Raises BadInput."""
    try:
        count = int(str(given["count"]))
    except ValueError:
        raise BadInput("count", "Give a whole number, such as 20.") from None
    try:
        duration = parse_duration(str(given["duration"]))
    except ValueError as error:
        raise BadInput("duration", f"{error}.") from None
    return {**given, "scope": str(given["scope"]).strip(), "count": count, "duration": duration}


def _line(value: str) -> Json:
    return {"type": "plain_text_input", "initial_value": value}


def _input(name: str, title: str, element: Json) -> Json:
    element = element | {"action_id": name}
    return {"type": "input", "block_id": name, "label": label(title), "element": element}
