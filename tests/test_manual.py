"""The README and the pages in docs/ hang together."""

import re
from pathlib import Path

from holdshort.policy.loader import load_policy

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """Each relative link, as its file and its anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading_that_exist():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in (README, *ROOT.glob("docs/*.md"))
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]

    assert broken == []


def test_the_readme_reaches_every_page():
    assert set(ROOT.glob("docs/*.md")) - {file for file, _ in links(README)} == set()


def test_the_readmes_policy_loads(tmp_path):
    file = tmp_path / "policy.yaml"
    file.write_text(re.search(r"```yaml\n(.*?)```", README.read_text(), re.DOTALL)[1])

    assert load_policy(file).knows_rule("small-refunds")
