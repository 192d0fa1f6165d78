"""The CA files that npm's settings name. Asking npm itself would slow every `exec` down."""

import os
import shutil
from configparser import ConfigParser, Error
from contextlib import suppress
from pathlib import Path

CAFILE = "npm_config_cafile"


def cafiles() -> list[Path]:
    """From the environment, and from the project's, the user's and the global npmrc."""
    given = {name.lower(): value for name, value in os.environ.items() if value}
    files = [_path(given.get("npm_config_userconfig", "~/.npmrc"))]
    with suppress(OSError):  # the working folder may be gone
        folders = (Path.cwd(), *Path.cwd().parents)
        projects = [folder for folder in folders if (folder / "package.json").exists()]
        files += [folder / ".npmrc" for folder in projects or folders[:1]]
    settings = [_read(file) for file in files]

    def setting(name: str) -> list[Path]:
        values = (given.get(f"npm_config_{name}"), *(each.get(name) for each in settings))
        return [_path(value) for value in values if value]

    prefixes = setting("prefix")
    if node := shutil.which("node"):
        prefixes.append(Path(node).resolve().parent.parent)
    global_files = setting("globalconfig") or [prefix / "etc/npmrc" for prefix in prefixes]
    # Debian's npm reads /etc/npmrc.
    settings += map(_read, (*global_files, Path("/etc/npmrc")))
    return setting("cafile")


def _read(file: Path) -> dict[str, str]:
    parser = ConfigParser(
        delimiters="=",
        inline_comment_prefixes=(";", "#"),
        interpolation=None,
        strict=False,
        allow_no_value=True,
    )
    with suppress(OSError, ValueError, Error):
        if file.is_file():
            # To npm an indented line is a setting, not the rest of the line before.
            lines = map(str.strip, file.read_text(errors="replace").splitlines())
            parser.read_file(("[DEFAULT]", *lines))
    return dict(parser.defaults())


def _path(value: str) -> Path:
    expanded = os.path.expandvars(value.strip("\"'"))
    return Path(os.path.expanduser(expanded))  # noqa: PTH111 (Path's raises for an unknown user)
