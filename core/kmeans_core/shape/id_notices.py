"""Notices about ids that differ only in spelling, each with a button to merge or separate them."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import plural, shortened
from kmeans_core.shape.mentions import with_id_rule
from kmeans_core.shape.steps import Step
from kmeans_core.tables.ids import IdRule, id_codes
from kmeans_core.tables.table import Column

ID_BUTTONS: dict[IdRule, str] = {
    "exact": "Keep them apart",
    "number": "Ignore the zeros",
    "loose": "Count them as one",
}
MERGING_RULES: tuple[IdRule, ...] = ("number", "loose")
_STEP, _RULE, _COLUMN = "step", "ids", "column"


def spelling_notices(
    spellings: Column, rule: IdRule, place: int, *, in_formula: bool = False
) -> list[Notice]:
    """Return a notice if some ids differ only in spelling.

    `spellings` holds each way in which an id is written, and `place` is the step's number. The
    notice's button works only after `with_steps`. It changes how the grouping step compares ids or,
    with `in_formula`, how the formula does.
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
    changes: dict[str, object] = {_STEP: place, _RULE: other}
    if in_formula:
        other = "loose" if rule == "exact" else "exact"
        changes |= {_RULE: other, _COLUMN: spellings.name}
    fix = Fix(ID_BUTTONS[other], "action", changes)
    if rule == "exact":
        text = f"{spellings.name} has ids that look alike, such as {example} ({cases})."
        return [Notice("ids-alike", f"{text} They count as different ids.", (fix,))]
    text = f"{spellings.name} has ids in several spellings, such as {example} ({cases})."
    return [Notice("ids-merged", f"{text} Each counts as one id.", (fix,))]


def with_steps(notice: Notice, steps: tuple[Step, ...]) -> Notice:
    """Complete the button of a notice about ids' spellings with the changed steps that it applies.

    Any other notice is returned as it is.
    """
    if not (notice.fixes and _RULE in (fix := notice.fixes[0]).changes):
        return notice
    place, rule = fix.changes[_STEP], fix.changes[_RULE]
    if _COLUMN in fix.changes:
        step = with_id_rule(steps[place], fix.changes[_COLUMN], rule)
    else:
        step = structs.replace(steps[place], ids=rule)
    changed = (*steps[:place], step, *steps[place + 1 :])
    return replace(notice, fixes=(Fix(fix.label, "recipe", {"steps": changed}),))


def _count_shared(codes: Ints) -> int:
    """Return how many codes occur more than once."""
    return int(np.count_nonzero(np.bincount(codes[codes >= 0]) > 1))
