"""Notices about ids that differ only in spelling, each with a button to merge or separate them."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import plural, shortened
from kmeans_core.shape.steps import Step
from kmeans_core.tables.ids import IdRule, id_codes
from kmeans_core.tables.table import Column

ID_BUTTONS: dict[IdRule, str] = {
    "exact": "Keep them apart",
    "number": "Ignore the zeros",
    "loose": "Count them as one",
}
MERGING_RULES: tuple[IdRule, ...] = ("number", "loose")
_STEP, _RULE = "step", "ids"


def spelling_notices(spellings: Column, rule: IdRule, place: int) -> list[Notice]:
    """Return a notice if some ids of a summary differ only in spelling.

    `spellings` holds each way in which an id is written, and `place` is the step's number. The
    notice's button works only after `with_steps`.
    """
    if spellings.kind == "date":
        return []
    rules = MERGING_RULES if rule == "exact" else (rule,)
    merged = {each: id_codes(spellings, each)[0] for each in rules}
    counts = {each: _count_shared(codes) for each, codes in merged.items()}
    best = max(counts, key=counts.__getitem__)
    if not counts[best]:
        return []
    codes = merged[best]
    shared = np.flatnonzero(codes == np.argmax(np.bincount(codes[codes >= 0]) > 1))
    first, second = (shortened(spellings.cells[int(row)].as_py()) for row in shared[:2])
    cases, example = plural(counts[best], "case"), f'"{first}" and "{second}"'
    other: IdRule = best if rule == "exact" else "exact"
    fix = Fix(ID_BUTTONS[other], "action", {_STEP: place, _RULE: other})
    if rule == "exact":
        text = f"{spellings.name} has ids that look alike, such as {example} ({cases})."
        return [Notice("ids-alike", f"{text} They count as different ids.", (fix,))]
    text = f"{spellings.name} has ids in several spellings, such as {example} ({cases})."
    return [Notice("ids-merged", f"{text} Each counts as one id.", (fix,))]


def with_steps(notice: Notice, steps: tuple[Step, ...]) -> Notice:
    """Return a spelling notice whose button carries all the steps, with the one id rule changed.

    Any other notice is returned as it is.
    """
    if not (notice.fixes and _RULE in (fix := notice.fixes[0]).changes):
        return notice
    changed = tuple(
        structs.replace(step, ids=fix.changes[_RULE]) if place == fix.changes[_STEP] else step
        for place, step in enumerate(steps)
    )
    return replace(notice, fixes=(Fix(fix.label, "recipe", {"steps": changed}),))


def _count_shared(codes: Ints) -> int:
    """Return how many codes occur more than once."""
    return int(np.count_nonzero(np.bincount(codes[codes >= 0]) > 1))
