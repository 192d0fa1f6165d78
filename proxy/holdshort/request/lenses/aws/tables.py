"""Facts from AWS's API models, kept in the text files beside this one."""

from importlib.resources import files


def rows(name: str) -> list[list[str]]:
    text = files(__package__).joinpath(f"{name}.txt").read_text(encoding="ascii")
    return [line.split() for line in text.splitlines() if not line.startswith("#")]
