"""From a policy file to a policy, or to every reason why it is not one."""

from pathlib import Path

from holdshort.policy.checks import check_rules
from holdshort.policy.document import Document
from holdshort.policy.policy import Policy
from holdshort.policy.schema import Defaults, PolicyFile, Rule


def load_policy(path: Path | None) -> Policy:
    """None gives the default policy. Raises PolicyError."""
    if path is None:
        return Policy(Defaults(), ())
    document = Document.read(path)
    written = document.validate(PolicyFile)
    sound = dict(enumerate(written.rules)) if written else document.valid_items("rules", Rule)
    rules = {
        place: rule if rule.name else rule.model_copy(update={"name": f"rule-{place + 1}"})
        for place, rule in sound.items()
    }
    check_rules(rules, document)
    if written is None or document.problems:
        raise document.error()
    return Policy(written.defaults, list(rules.values()))
