"""Raises a push for what only its preview could find out."""

from dataclasses import replace

from holdshort.core.holds.preview import Preview
from holdshort.features.previews.push.study import refs_in
from holdshort.policy.verdict import Verdict
from holdshort.request.effect import Effect

REFS, FORCED, UNSURE, SECRETS, UNREAD = "refs", "forced", "perhaps-forced", "secrets", "pack"
"""The kinds of section that decide it."""


def raised(verdict: Verdict, preview: Preview | None, secret_tier: int) -> Verdict:
    if not (refs := refs_in(verdict)) or verdict.denial is not None:
        return verdict
    kinds = {each.kind for each in preview.sections} if preview else set()
    is_proved = all(e.args.get("fast_forward") or e.operation == "git.delete" for e in refs)
    if preview and FORCED in kinds:
        verdict = replace(verdict, effect=Effect.DESTROY, summary=preview.headline)
        verdict = _to(2, verdict, "it rewrites history")
    elif UNSURE in kinds or not (is_proved or REFS in kinds):
        verdict = _to(2, verdict, "Holdshort cannot tell whether it is forced")
    if UNREAD in kinds:
        verdict = _to(2, verdict, "its git pack is unreadable")
    if SECRETS not in kinds:
        return verdict
    if verdict.tier == secret_tier == 1:  # a note keeps grants and tasks from covering it
        return replace(verdict, notes=(*verdict.notes, "A commit has a secret."))
    return _to(secret_tier, verdict, "a commit has a secret")


def _to(tier: int, verdict: Verdict, why: str) -> Verdict:
    if verdict.tier >= tier:
        return verdict
    return replace(verdict, tier=tier, notes=(*verdict.notes, f"Raised to tier {tier}, as {why}."))
