"""From a policy file to a policy, or to every reason why it is not one."""

from pathlib import Path

from holdshort.policy.checks import check_rules
from holdshort.policy.document import Document
from holdshort.policy.policy import Policy
from holdshort.policy.schema import Defaults, PolicyFile


def load_policy(path: Path | None) -> Policy:
    """None gives the default policy. Raises PolicyError."""
    if path is None:
        return Policy(Defaults(), ())
    document = Document.read(path)
    written = document.validate(PolicyFile)
    rules = [
        rule if rule.name else rule.model_copy(update={"name": f"rule-{place}"})
        for place, rule in enumerate(written.rules, start=1)
    ]
    check_rules(rules, document)
    document.raise_problems()
    return Policy(written.defaults, rules)
