"""`holdshort policy schema` and `import`."""

from typing import Annotated

import typer

from holdshort.cli import terminal
from holdshort.cli.exits import Exit, Failure
from holdshort.cli.policy.inputs import PolicyPath, open_text


def schema(
    pack: Annotated[bool, typer.Option("--pack", help="For a pack, not a policy.")] = False,
    policy: PolicyPath = None,
) -> None:
    """Print a JSON Schema for editors. With --policy, it also offers that policy's own packs."""
    from holdshort.policy.loader import load_policy
    from holdshort.policy.schema.json_schema import pack_schema, policy_schema

    loaded = load_policy(policy)
    own = [each for each in loaded.pack_index.packs.values() if each.file in loaded.sources]
    described = {each.name: each.head.description for each in own}
    terminal.say_json(pack_schema() if pack else policy_schema(described))


def import_(
    spec: Annotated[
        str, typer.Argument(metavar="SPEC", help="OpenAPI 3 or Swagger 2, in JSON or YAML, or `-`.")
    ],
    hosts: Annotated[
        list[str] | None,
        typer.Option("--host", metavar="NAME", help="In place of the spec's hosts. Repeatable."),
    ] = None,
    policy: PolicyPath = None,
) -> None:
    """Draft a pack from an OpenAPI file, on stdout. Nothing is fetched."""
    from holdshort.features.policy_tools.importing.draft import draft
    from holdshort.features.policy_tools.importing.spec import read_spec
    from holdshort.policy.loader import load_policy
    from holdshort.policy.patterns.hosts import HostPattern

    if spec.startswith(("http://", "https://")):
        raise Failure(Exit.USAGE, "Nothing is fetched. Download the spec, and name the file.")
    try:
        for host in hosts or ():
            HostPattern.parse(host)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--host") from None
    with open_text(spec) as text:
        drafted = draft(read_spec(text), hosts or (), load_policy(policy).pack_index)
    terminal.write(drafted.text.encode())
    for warning in drafted.warnings:
        terminal.warn(warning)
    rules = terminal.counted(drafted.rules, "rule")
    terminal.note(f"Drafted {rules}, {drafted.to_confirm:,} with a comment for you to confirm.")
