"""Finds `zscore` and `ntile` calls whose groups are too small to share.

A model lists each group of a `zscore` with its name and mean, and the ends of each band.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from kmeans_core.base.notices import UserError
from kmeans_core.run.result import Result
from kmeans_core.shape.formula.syntax import Part, parts_in
from kmeans_core.shape.learned import GroupScales
from kmeans_core.shape.steps import Step
from kmeans_core.store.privacy.people import FEWEST_PEOPLE, PROBE, is_few, source_people
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule, id_codes
from kmeans_core.tables.table import numbers_of


def telling_zscores(result: Result) -> Iterator[str]:
    """Yield each `zscore` call, as it was typed, that lists a group of only a few people."""
    steps, calls, groups_seen = result.working.steps, [], 0
    for place, step in enumerate(steps):
        for formula in step.formulas():
            for part in parts_in(formula):
                if (part.kind, part.value) == ("call", "zscore"):
                    calls.append(formula[part.start : part.end])
                    counts = _people_in_groups(result, steps[:place], formula, part)
                    groups_seen += len(counts)
                    if min(counts, default=0) < FEWEST_PEOPLE:
                        yield calls[-1]
    # A model that learned from the whole file may list groups that the sample lacks. Their people
    # cannot be counted, so report every call.
    learned = result.working.shaping.scales
    listed = sum(len(scales.keys) for scales in learned if isinstance(scales, GroupScales))
    if result.working.of_whole_file and listed > groups_seen:
        yield from calls


def telling_ntiles(result: Result) -> Iterator[str]:
    """Yield each `ntile` call, as it was typed, that has a band of only a few people."""
    steps, people = result.working.steps, source_people(result)
    for place, step in enumerate(steps):
        # Skip the steps that pick rows by number, if those numbers refer to the whole file and not
        # to this sample.
        before = [s for s in steps[:place] if not (s.selection and result.working.of_whole_file)]
        for formula in step.formulas():
            for part in (p for p in parts_in(formula) if (p.kind, p.value) == ("call", "ntile")):
                call = formula[part.start : part.end]
                try:
                    working = people.probed(before, call, filtered=True)
                except UserError:
                    # If the people in each band cannot be counted, report the call as revealing.
                    yield call
                    continue
                if is_few(people.holding(working.table.column(PROBE), working)).any():
                    yield call


def _rule_of(result: Result, group: Part) -> IdRule:
    """Return whether a `zscore` call matches its grouping column's values exactly or loosely."""
    if group.kind == "call":
        return "exact" if group.value == "exact" else "loose"
    rules = dict(result.working.shaping.id_rules)
    return next((rules[name] for name in names_alike(group.value, [*rules])), "loose")


def _people_in_groups(
    result: Result, before: Sequence[Step], formula: str, call: Part
) -> list[int]:
    """Return the count of people in each group of a `zscore` call, or [] if that fails."""
    people = source_people(result)
    # Skip the steps that pick rows by number, since those numbers refer to the whole file and not
    # to this sample.
    if result.working.of_whole_file:
        before = [s for s in before if not s.selection]
    value, *columns = (formula[part.start : part.end] for part in call.arguments)
    rules = [_rule_of(result, part) for part in call.arguments[1:]]
    try:
        working = people.probed(before, f"{value} + 0", filtered=True)
        probes = (people.probed(before, column, filtered=True) for column in columns)
        levels = [id_codes(p.table.column(PROBE), r) for p, r in zip(probes, rules, strict=True)]
    except UserError:
        return []
    is_known = ~np.isnan(numbers_of(working.table.column(PROBE)))
    groups = np.zeros(len(is_known), np.int64)
    for codes, names in levels:
        has_group = (groups >= 0) & (codes >= 0)
        crossed = np.unique((groups * len(names) + codes)[has_group], return_inverse=True)[1]
        groups = np.full(len(groups), -1)
        groups[has_group] = crossed
    groups[~is_known] = -1
    # A group with too few rows uses the overall mean and spread, so the model does not list it.
    rows = np.bincount(groups[groups >= 0])
    return people.count(groups, len(rows), working)[rows >= FEWEST_PEOPLE].tolist()
