"""What `holdshort run` tells the person who started it."""

import shlex
from collections.abc import Mapping, Sequence

from holdshort.base.files import default_data_dir
from holdshort.base.text import inert
from holdshort.cli.run import shadow
from holdshort.cli.run.settings import Settings
from holdshort.holds.kills import Kill


def greeting(
    settings: Settings, addresses: Mapping[str, str], has_tokens: bool, kills: Sequence[Kill]
) -> str:
    folder = settings.data_dir.absolute()
    where = "" if folder == default_data_dir() else f" --data-dir {shlex.quote(str(folder))}"
    for_agent = f"holdshort token create NAME --role agent{where}"
    lines = [
        "Holdshort is running.",
        f"  Proxy      http://{addresses['proxy']}",
        f"  Admin API  {addresses['admin']}",
        f"  Inbox      {addresses['admin']}/",
        *([f"  SMTP       {addresses['smtp']}"] if settings.smtp else []),
        *([f"  Capture    {addresses['transparent']}"] if settings.transparent else []),
        *([f"  DNS        {addresses['dns']}"] if "dns" in addresses else []),
        f"  CA         {folder / 'ca.pem'}",
        f"  Policy     {settings.policy or 'built in: reads pass, writes wait for a person'}",
        *([f"  Recording  {settings.record}"] if settings.record else []),
        "",
        "Put an agent behind it:",
        *([f"  export HOLDSHORT_AGENT_TOKEN=$({for_agent})"] if settings.gateway else []),
        f"  holdshort exec{where} -- COMMAND",
    ]
    if not has_tokens:
        create = f'holdshort token create "$(whoami)" --role admin{where}'
        lines += [
            "",
            "Nobody can approve yet. Make a token:",
            f"  export HOLDSHORT_TOKEN=$({create})",
        ]
    if settings.shadow:
        lines += ["", shadow.WARNING]
    for kill in kills:
        reason = f": {inert(kill.reason)}" if kill.reason else ""
        lines += ["", f"KILL IN FORCE: {kill.id}, set by {inert(kill.actor)}{reason}"]
    return "\n".join(lines) + "\n"
