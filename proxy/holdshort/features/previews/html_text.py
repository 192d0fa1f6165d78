"""A mail's HTML as text, with the target of each link and image, and a check for false links.

It is read as tokens, never as a tree, which crafted HTML can make quadratic in size. So no style is
applied and all text is shown, with a warning where a reader might be shown other text.
"""

import unicodedata
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

import re2
from turbohtml import Token, TokenType, tokenize

from holdshort.base.text import clip
from holdshort.base.workers import pace
from holdshort.features.previews import addresses

_BLOCKS = frozenset(
    "address article aside blockquote br caption center dd div dl dt fieldset figure footer form "
    "h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section table title tr ul".split()
)
_CELLS = ("td", "th")
_NEXT_CELL = "\t"
_TARGETS = "href xlink:href src srcset action formaction background poster data".split()
_WORDS = ("alt", "value", "placeholder", "label", "srcdoc")
_STRUCK = ("del", "s", "strike")
# Mail clients render these differently, or hide their content.
_UNEVEN = frozenset(
    "audio base bdo canvas datalist details dialog embed iframe math noembed noframes noscript "
    "object rp script select svg template video".split()
)
_STYLE_TRICKS = re2.compile(
    r"(?i)display\s*:\s*none|visibility\s*:|mso-hide|transparent|bidi-override|text-indent\s*:\s*-"
    r"|(?:font-size|opacity|max-height|max-width)\s*:\s*0*\.?0(?:[^.0-9]|$)"
    r"|(?:^|[^-\w])(?:content|position|clip|clip-path)\s*:|@import|@font-face|\\|/\*.*\*/\s*:"
)
_STYLE_QUOTES = re2.compile(r"""(?i)[-\w]*content\s*:[^;}]*["'(][^;}]*|url\([^)]*\)?""")
_LONGEST_IMAGE = 40
_STYLED = "Its markup can hide or add text, so a reader may see something else"


@dataclass(frozen=True, slots=True)
class Rendered:
    text: str
    prose: str
    """The text without link targets and other annotations."""
    warning: str | None
    false_address: str | None
    """The first address that a link's text shows but does not lead to."""


def render(html: str) -> Rendered:
    page = _Page()
    page.read(html.encode(errors="replace").decode())
    warning = _STYLED if page.is_uneven else None
    return Rendered(page.text(), "".join(page.prose), warning, page.false_address)


def _line(text: str) -> str:
    """An empty cell keeps its place, so that each value stays under its heading."""
    return " ".join(text.rstrip().replace(_NEXT_CELL, " | ").split())


def _address(url: str) -> str:
    return url.translate(dict.fromkeys(b"\t\r\n")).strip()  # as a browser does


def _target(url: str) -> str:
    url = _address(url)
    return f"<{clip(url, _LONGEST_IMAGE) if url.startswith('data:image/') else url}>"


class _Page:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.prose: list[str] = []
        self.is_uneven = False
        self.false_address: str | None = None
        self._link: str | None = None
        self._link_text: list[str] = []
        self._row_has_a_cell = False

    def text(self) -> str:
        return "\n".join(filter(None, map(_line, "".join(self.pieces).split("\n"))))

    def read(self, html: str, *, in_comment: bool = False) -> None:
        in_style = False
        for token in tokenize(html):
            data = token.data or ""
            if token.type is TokenType.START_TAG:
                self._open(token)
            elif token.type is TokenType.END_TAG:
                self._close(token.tag)
            elif token.type is TokenType.TEXT and in_style:
                self._style(data)
            elif token.type is TokenType.TEXT:
                self._write(data.replace("\n", " ").replace(_NEXT_CELL, " "))
            elif data.startswith("[if") and not in_comment:
                self._conditional(data.partition("]")[2].removeprefix(">").removesuffix("<!"))
            elif data not in ("[endif]", "<![endif]"):
                self._annotate("comment", data)
            in_style = token.type is TokenType.START_TAG and token.tag == "style"
        self._end_link()

    def _conditional(self, html: str) -> None:
        """Outlook shows what is in a conditional comment."""
        inner = _Page()
        inner.read(html, in_comment=True)
        self._annotate("in Outlook", inner.text())
        self.prose += (" ", *inner.prose, " ")
        self.is_uneven |= inner.is_uneven
        self.false_address = self.false_address or inner.false_address
        self._link_text += inner.prose

    def _open(self, token: Token) -> None:
        tag, attributes = token.tag or "", dict(token.attrs or ())
        self._break_at(tag)
        if tag in _CELLS and self._row_has_a_cell:
            self.pieces.append(_NEXT_CELL)
        if tag in (*_CELLS, "tr", "table"):
            self._row_has_a_cell = tag in _CELLS
        if tag == "a":
            self._end_link()
            self._link = attributes.pop("href", None)
        if alt := attributes.get("alt"):
            self._link_text.append(f" {alt} ")
        if tag == "meta" and "refresh" in attributes.get("http-equiv", "").lower():
            self._annotate("redirect", attributes.get("content", ""))
        if tag in _STRUCK:
            self.pieces.append("[struck out: ")
        self.is_uneven |= tag in _UNEVEN or "hidden" in attributes
        self._style(attributes.get("style", ""))
        if attributes.get("name") and attributes.get("value"):  # redaction goes by the name
            attributes["value"] = f'{attributes["name"]}="{attributes["value"]}"'
        found = [attributes[name] for name in _WORDS if attributes.get(name)]
        found += (_target(attributes[name]) for name in _TARGETS if attributes.get(name))
        self._annotate("image" if tag == "img" else tag, " ".join(found))

    def _close(self, tag: str | None) -> None:
        if tag == "a":
            self._end_link()
        if tag in _STRUCK:
            self.pieces.append("]")
        if tag == "table":  # which may have been inside a cell
            self._row_has_a_cell = True
        self._break_at(tag)

    def _break_at(self, tag: str | None) -> None:
        if tag in _BLOCKS or tag in _CELLS:
            self._write("\n" if tag in _BLOCKS else " ")

    def _end_link(self) -> None:
        if self._link is not None:
            self.pieces.append(f" {_target(self._link)}")
            self.false_address = self.false_address or false_address(
                "".join(self._link_text), _address(self._link)
            )
        self._link, self._link_text = None, []

    def _style(self, css: str) -> None:
        if css:
            self.is_uneven |= bool(_STYLE_TRICKS.search(css))
            self._annotate("style", " ".join(_STYLE_QUOTES.findall(css)))

    def _write(self, text: str) -> None:
        self.pieces.append(text)
        self.prose.append(text)
        self._link_text.append(text)

    def _annotate(self, kind: str, text: str) -> None:
        if words := " ".join(text.split()):
            self.pieces.append(f" [{kind}: {words}] ")


_INVISIBLE = ("Cf", "Mn")  # Unicode categories
_NAMED = re2.compile(
    r"(?i)(?P<scheme>https?://)?(?P<user>[\pL\pN._%+-]+@)?"
    r"(?P<host>(?:[\pL\pN-]+\.)+\pL[\pL\pN-]+|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(?P<rest>[/?]\S*)?"
)
# None of these is a top-level domain, as .zip and .md are.
_FILE_ENDINGS = frozenset(
    "csv doc docx eml gif htm html ics jpeg jpg js json pdf png ppt pptx txt xls xlsx xml".split()
)
_PUNCTUATION = ".,;:!?)]>\"'/"
# Each address costs a pass over the target, and no honest link shows more.
_MOST_NAMES = 10


def false_address(text: str, target: str) -> str | None:
    """The first web or mail address in a link's text that its target does not lead to."""
    unseen = {ord(each): None for each in set(text) if unicodedata.category(each) in _INVISIBLE}
    words = unicodedata.normalize("NFKC", text.translate(unseen)).split()
    if not (dotted := " ".join(dict.fromkeys(each for each in words if "." in each))):
        return None
    pace()
    try:
        url = urlsplit(target.replace("\\", "/"))  # as a browser reads it
    except ValueError:
        url = urlsplit("")
    for count, found in enumerate(_NAMED.finditer(dotted), 1):
        scheme, user, host, rest = found.groups("")
        user, host = user.lower(), host.lower()
        is_a_file = not (scheme or user or rest) and host.rpartition(".")[2] in _FILE_ENDINGS
        if count > _MOST_NAMES or not (is_a_file or _leads_to(url, user, host, rest)):
            return str(found[0]).rstrip(_PUNCTUATION)
    return None


def _leads_to(url: SplitResult, user: str, host: str, rest: str) -> bool:
    if url.scheme == "mailto":
        more = [value for key, value in parse_qsl(url.query) if key.lower() in ("to", "cc", "bcc")]
        return all(
            each.lower() == user + host if user else _is_within(addresses.domain_of(each), host)
            for each in addresses.named([unquote(url.path), *more])
        )
    if url.scheme not in ("http", "https", "") or not _is_within(url.hostname, host):
        return False
    page = unquote(f"{url.path}?{url.query}#{url.fragment}".replace("?#", "#"))
    start = unquote(rest).rstrip(_PUNCTUATION)
    if start and ".." in unquote(url.path).split("/"):
        return False
    page, start = page.removeprefix("/"), start.removeprefix("/")
    is_cut_short = not start or rest.endswith("...")
    return page.startswith(start) and (is_cut_short or page[len(start) :][:1] in "/?&#")


def _is_within(host: str | None, named: str) -> bool:
    return f".{host or ''}".rstrip(".").endswith(f".{named.removeprefix('www.')}")
