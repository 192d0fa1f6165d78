"""The bounds of "the rest of this task", as a form that starts out filled in."""

from holdshort.base.units import format_duration, parse_duration
from holdshort.cli import terminal
from holdshort.cli.api import ApiDocument
from holdshort.cli.text import form

_UNSET = dict.fromkeys(("format", "pattern", "minimum", "maximum", "min_length", "max_length"))


class TaskDraft(form.Draft):
    def __init__(self, task: ApiDocument) -> None:
        effects = [
            {"value": each, "label": each} for each in (*task["effects"], *task["addable_effects"])
        ]
        duration = format_duration(task["duration"], exact=True)
        super().__init__(
            [
                _field("count", "integer", "The most requests that may pass.", task["count"]),
                _field("scope", "string", "Where they may go.", task["scope"]),
                _field("duration", "string", "For how long, such as 90s, 15m or 2h.", duration),
                _field("effects", "choices", "What they may do.", task["effects"], effects),
                _field("reason", "string", "It goes in the audit log.", None),
            ]
        )
        self._task = task
        while self.field:
            self.enter("")

    def enter(self, text: str) -> None:
        if self.field and self.field["name"] == "duration" and text.strip():
            try:
                parse_duration(text)
            except ValueError as error:
                raise form.InvalidValue(f"{error}.") from None
        super().enter(text)

    @property
    def bounds(self) -> ApiDocument:
        """The approval's `task`."""
        given = {name: self.content[name] for name in ("count", "scope", "effects")}
        return given | {"duration": parse_duration(self.content["duration"])}

    @property
    def sentence(self) -> str:
        if self.bounds.items() <= self._task.items():
            proposed: str = self._task["sentence"]
            return proposed
        given = self.content
        requests = f"{terminal.counted(given['count'], 'request')} ({', '.join(given['effects'])})"
        duration = format_duration(self.bounds["duration"], exact=True)
        return f"Up to {requests} to {given['scope']}, for {duration}"


def _field(
    name: str, type_: str, about: str, default: object, options: list[ApiDocument] | None = None
) -> ApiDocument:
    return _UNSET | {
        "name": name,
        "title": name,
        "description": about,
        "type": type_,
        "required": default is not None,
        "default": default,
        "options": options,
    }
