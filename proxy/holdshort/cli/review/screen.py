"""Binds the keys and draws the frames, with prompt_toolkit."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, FilterOrBool
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import ConditionalContainer, HSplit, Layout, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.styles import Style

from holdshort.cli.api import ApiDocument
from holdshort.cli.review.rendering import Renderer
from holdshort.cli.review.session import ReviewSession, ReviewStep
from holdshort.cli.text.lines import Line

_POLL_SECONDS = 1
_FIX_ROWS = 6
_DECISIONS = {
    "a": ReviewStep.APPROVE,
    "t": ReviewStep.TASK,
    "r": ReviewStep.REJECT,
    "f": ReviewStep.REJECT_THEN_FIX,
    "u": ReviewStep.REVOKE,
    "x": ReviewStep.CANCEL,
}
# The terminal's own colours, which suit its background.
_STYLES = {
    "bar": "reverse",
    "alarm": "bold reverse ansired",
    "selected": "bold ansicyan",
    "title": "bold",
    "quiet": "ansibrightblack",
    "good": "ansigreen",
    "warning": "bold ansired",
}


class ReviewScreen:
    def __init__(self, session: ReviewSession) -> None:
        self._session, self._renderer = session, Renderer(session)
        self._answer = Buffer(read_only=Condition(lambda: session.is_sending))
        self._is_asking = Condition(lambda: session.prompt is not None)
        self._frame = Window(FormattedTextControl(self._render), always_hide_cursor=True)
        self._field = Window(
            BufferControl(self._answer),
            height=self._field_rows,
            wrap_lines=True,
            get_line_prefix=lambda line, wraps: "  " if line or wraps else "> ",
        )
        field = ConditionalContainer(self._field, self._is_asking)
        self._app: Application[None] = Application(
            Layout(HSplit([self._frame, field]), focused_element=self._frame),
            key_bindings=self._bindings(),
            style=Style.from_dict(_STYLES),
            full_screen=True,
        )
        # How long Esc waits for the rest of an escape sequence, and then of an Alt chord.
        self._app.ttimeoutlen, self._app.timeoutlen = 0.05, 0.01

    def run(self) -> None:
        self._app.run(pre_run=self._start)

    def _start(self) -> None:
        self._app.create_background_task(self._poll())

    async def _poll(self) -> None:
        while True:
            began = time.monotonic()
            await self._session.refresh()
            self._app.invalidate()
            # A long queue is slow to list, and the proxy has other work.
            await asyncio.sleep(max(_POLL_SECONDS, 4 * (time.monotonic() - began)))

    def _field_rows(self) -> int:
        if (prompt := self._session.prompt) is None:
            return 0
        return (
            min(self._app.output.get_size().rows // 5, _FIX_ROWS)
            if prompt.step is ReviewStep.FIX
            else 1
        )

    def _render(self) -> StyleAndTextTuples:
        size = self._app.output.get_size()
        frame = self._renderer.render(size.columns, size.rows, self._field_rows())
        self._session.drew(frame.shown)
        fragments: StyleAndTextTuples = [each for row in frame.rows for each in (*row, ("", "\n"))]
        return fragments[:-1]

    def _bindings(self) -> KeyBindings:
        keys, session, queue = KeyBindings(), self._session, self._session.queue
        browsing = Condition(lambda: not session.is_typing)
        is_idle = Condition(lambda: not session.is_sending)
        answering = self._is_asking & is_idle

        def bind(names: str, act: Callable[[], None], when: FilterOrBool = browsing) -> None:
            for name in names.split():
                keys.add(name, filter=when, eager=True)(lambda _: act())

        for other in (Keys.Any, Keys.BracketedPaste, Keys.Enter, Keys.Backspace):
            keys.add(other, filter=~self._is_asking)(lambda _: self._start_typing())
        # Alt-B, and any key that the library does not know, also begin with the byte of Esc.
        keys.add("escape", Keys.Any)(lambda _: self._start_typing())
        for presses in (["escape"], ["escape", "escape"]):
            keys.add(*presses, filter=is_idle)(lambda _: self._stop_typing())
        is_unopened = Condition(lambda: queue.selected is not None and not queue.is_open)
        bind("enter", partial(self._select, partial(queue.move, 0)), browsing & is_unopened)
        bind("q", partial(self._if_pressed_alone, self._quit))
        bind("c-c", self._quit, True)
        bind("j down", partial(self._select, partial(queue.move, 1)))
        bind("k up", partial(self._select, partial(queue.move, -1)))
        bind("n tab", partial(self._select, self._next))
        bind("c", partial(self._select, queue.clear_ended))
        bind("v", self._toggle_raw)
        bind("space", partial(self._scroll, 1))
        bind("b", partial(self._scroll, -1))
        bind("pagedown", partial(self._scroll, 1), True)
        bind("pageup", partial(self._scroll, -1), True)
        for name, step in _DECISIONS.items():
            bind(name, partial(self._if_pressed_alone, partial(self._ask, step)))
        bind("enter", self._submit, answering)
        bind("c-j", self._break_line, answering)
        in_form = Condition(lambda: bool(session.prompt and session.prompt.form_draft))
        bind("up", self._go_back, answering & in_form)
        return keys

    def _if_pressed_alone(self, act: Callable[[], None]) -> None:
        """Ignores a letter with more keys waiting behind it: that is pasted or typed-ahead text."""
        if self._app.key_processor.input_queue:
            self._start_typing()
        else:
            act()

    def _start_typing(self) -> None:
        self._session.is_typing = True

    def _quit(self) -> None:
        if not self._app.is_done:
            self._app.exit()

    def _select(self, move: Callable[[], None]) -> None:
        session, before = self._session, self._session.queue.selected
        session.notice = Line()
        move()
        session.follow_selection()
        if session.queue.selected and (
            session.queue.selected != before or not session.queue.is_open
        ):
            session.queue.is_open = True
            self._app.create_background_task(self._read(session.queue.selected))

    async def _read(self, hold_id: str | None) -> None:
        await asyncio.sleep(0.03)  # a key that is held down passes over most rows
        if hold_id == self._session.queue.selected:
            await self._session.read_selected()
            self._app.invalidate()

    def _next(self) -> None:
        if not self._session.queue.move_to_next():
            self._session.notice = Line("No other hold waits for you.", "quiet")

    def _toggle_raw(self) -> None:
        self._session.is_raw, self._session.scroll = not self._session.is_raw, 0

    def _scroll(self, pages: int) -> None:
        self._session.scroll += pages * max(self._renderer.page - 1, 1)

    def _ask(self, step: ReviewStep) -> None:
        self._session.ask(step)
        self._open_field()

    def _stop_typing(self) -> None:
        self._session.stop_typing()
        self._open_field()

    def _go_back(self) -> None:
        self._session.go_back()
        self._open_field()

    def _break_line(self) -> None:
        if self._session.prompt and self._session.prompt.step is ReviewStep.FIX:
            self._answer.insert_text("\n")

    def _submit(self) -> None:
        prompt = self._session.prompt
        if prompt and (call := self._session.answer(self._answer.text)):
            self._app.create_background_task(self._send(prompt.hold, *call))
        elif self._session.prompt is not prompt:
            self._open_field()

    async def _send(self, hold: ApiDocument, verb: str, fields: ApiDocument) -> None:
        prompt = self._session.prompt
        await self._session.send(hold, verb, fields)
        if self._session.prompt is not prompt:
            self._open_field()
        self._app.invalidate()

    def _open_field(self) -> None:
        """Show the input field for the session's prompt, or hide it if there is none."""
        prompt = self._session.prompt
        self._answer.reset()
        self._answer.insert_text(prompt.draft if prompt else "")
        self._app.layout.focus(self._field if prompt else self._frame)
