"""Finds values typed into a recipe that identify a few people.

Reports hide such values, and a model that contains one is not shared.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from kmeans_core.base.arrays import Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import UserError
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import joined_columns, names_of
from kmeans_core.shape.form.marks import standard_marks
from kmeans_core.shape.formula.syntax import Part, parts_in
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.mentions import columns_read, joined_columns_read
from kmeans_core.shape.steps import Aggregate, Step, Summarise
from kmeans_core.shape.working import Working
from kmeans_core.store.privacy.people import (
    FEWEST_PEOPLE,
    PROBE,
    SourcePeople,
    is_few,
    joined_people,
    people_in_working_rows,
    source_people,
)
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.arrow_buffers import is_among, to_numpy, whole
from kmeans_core.tables.values.cells import as_text
from kmeans_core.tables.values.open_ends import names_a_bound
from kmeans_core.tables.values.parse import folded, level_key
from kmeans_core.vocabulary.cells import MISSING_WORDS, NO_ANSWER
from kmeans_core.vocabulary.names import names_people

_EQUALITIES = ("=", "<>", "in")
_SEARCHES = {
    "contains": pc.match_substring,
    "starts_with": pc.starts_with,
    "ends_with": pc.ends_with,
}
# Common codes that identify nobody, as in `Price <> 0`, `Churn = 1` and `Age <> 999`.
_USUAL_CODE = re.compile(r"0|1|9+[789]")


@memoize
def telling_in_steps(result: Result) -> list[tuple[str, str]]:
    """Return (column, value) for each value in the steps' formulas that identifies few people."""
    if not (steps := result.working.steps):
        return []
    found = [*_telling_in_tests(source_people(result))]
    for lookup in result.working.lookups:
        found += _telling_in_joined_summary(lookup)
    # Also check quoted text outside comparisons, such as 'Vik' in ifblank(Town, 'Vik').
    if words := [word for step in steps for word in _quoted_values(step)]:
        for name in (*columns_read(steps, names_of(result.source)), *joined_columns_read(steps)):
            found += ((name, word) for word in telling_in_column(result, name, words))
    return found


def _quoted_values(step: Step) -> list[str]:
    """Return the quoted texts in a step's formulas, except the answers that `has_option` seeks."""
    parts = list(step.formula_parts())
    texts = Counter(part.value for part in parts if part.kind == "text")
    calls = (part for part in parts if (part.kind, part.value) == ("call", "has_option"))
    return [*texts - Counter(part.value for call in calls for part in call.arguments[1:])]


def _telling_in_tests(people: SourcePeople) -> Iterator[tuple[str, str]]:
    for place, step in enumerate(people.steps):
        for formula in step.formulas():
            for test in parts_in(formula):
                yield from _telling_in_test(people, people.steps[: place + 1], formula, test)


def _telling_in_joined_summary(lookup: Lookup) -> Iterator[tuple[str, str]]:
    """Yield (column, value) for each rare value that a formula on a joined table quotes."""
    people = joined_people(lookup)
    yield from _telling_in_tests(people)
    words = [p.value for step in people.steps for p in step.formula_parts() if p.kind == "text"]
    for name in columns_read(people.steps, names_of(lookup.source)) if words else ():
        if (column := lookup.source.column(name)).numbers is None:
            rare = _keys_of_few(column, people.holding(column)) - _standard_keys(column)
            telling = (word for word in words if level_key(word.strip()) in rare)
            yield from ((name, word) for word in telling if not _is_no_answer(word))


def telling_in_column(result: Result, name: str, typed: Sequence[str]) -> list[str]:
    """Return the typed words, such as marks for "missing", that are rare values of a column."""
    columns = (
        *result.source.columns,
        *joined_columns(result.working),
        *result.working.table.columns,
    )
    if not typed or (column := next((c for c in columns if c.name == name), None)) is None:
        return []
    if column.numbers is not None and not column.style.labels:
        return []
    rare = rare_keys(result, name)
    rare = rare and rare - _standard_keys(column)
    return [word for word in typed if level_key(word.strip()) in rare and not _is_no_answer(word)]


def rare_keys(result: Result, name: str) -> set[str]:
    """Return the `level_key` of each value of a column that only a few people hold."""
    if name in names_of(result.source):
        column = result.source.column(name)
        counts = source_people(result).holding(column)
    elif result.working.lookups and (joined := source_people(result).after_join_of(name)):
        # A value of the joined table that no row here has is rare too, so start from all of that
        # table's values.
        column = joined.table.column(name)
        counts = source_people(result).holding(column, joined)
        theirs = next(c for c in joined_columns(result.working) if c.name == name)
        absent = {*map(level_key, theirs.categories()[1])} - {
            *map(level_key, column.categories()[1])
        }
        return absent | _keys_of_few(column, counts)
    else:
        column = result.working.table.column(name)
        codes, levels = column.levels()
        counts = people_in_working_rows(result, codes, len(levels))
    return _keys_of_few(column, counts)


def rare_keys_in_joined(lookup: Lookup, name: str) -> set[str]:
    """Return the normalised values that only a few people hold in a column of a joined table."""
    column = lookup.source.column(name)
    return _keys_of_few(column, joined_people(lookup).holding(column))


def _keys_of_few(column: Column, counts: Ints) -> set[str]:
    names = column.categories()[1]
    return {level_key(names[place]) for place in np.flatnonzero(counts < FEWEST_PEOPLE)}


def _telling_in_test(
    people: SourcePeople, steps: Sequence[Step], formula: str, test: Part
) -> Iterator[tuple[str, str]]:
    """Yield (column, value) for each value in the comparison `test` that matches few people.

    `test` is a part of `formula`, which belongs to the last of `steps`.
    """
    if (test.kind, test.value) == ("call", "has_option"):
        yield from _telling_option(people, steps, formula, test)
    if test.kind != "call" or test.value not in (*_EQUALITIES, *_SEARCHES):
        return
    typed = [part for part in test.arguments if part.kind in ("text", "number")]
    values = [part.value for part in typed if not _is_no_answer(part.value)]
    for subject in (part for part in test.arguments if values and part.kind in ("name", "call")):
        written = formula[subject.start : subject.end]
        name = subject.value if subject.kind == "name" else written
        working = _with_probe(people, steps, written)
        # If the people with each value cannot be counted, treat every value as revealing.
        if working is None:
            telling: Iterable[str] = values
        elif test.value in _SEARCHES:
            telling = _rare_pieces(people, working, test.value, values)
        else:
            telling = _rare_values(people, working, name, values)
        yield from ((name, value) for value in telling)


def _telling_option(
    people: SourcePeople, steps: Sequence[Step], formula: str, call: Part
) -> Iterator[tuple[str, str]]:
    """Yield the column and the option of a `has_option` call, if only a few people ticked it."""
    subject, option, _ = call.arguments
    count = 0
    if working := _with_probe(people, steps, formula[call.start : call.end]):
        has_ticked = numbers_of(working.table.column(PROBE)) == 1
        count = people.count(np.where(has_ticked, 0, -1), 1, working)[0]
    if count < FEWEST_PEOPLE:
        written = formula[subject.start : subject.end]
        yield subject.value if subject.kind == "name" else written, option.value


def _with_probe(people: SourcePeople, steps: Sequence[Step], formula: str) -> Working | None:
    """Return a table with a temporary column of a formula's values, or None if that fails.

    The formula is computed before the last step or, failing that, as one of its aggregates.
    """
    *before, step = steps
    try:
        return people.probed(before, formula)
    except UserError:
        if not isinstance(step, Summarise):
            return None
    try:
        summaries = (*step.summaries, Aggregate(PROBE, formula))
        return people.after([*before, replace(step, summaries=summaries)])
    except UserError:
        return None


def _rare_pieces(
    people: SourcePeople, working: Working, search: str, pieces: Sequence[str]
) -> Iterator[str]:
    codes, levels = working.table.column(PROBE).levels()
    for piece in pieces:
        matches = to_numpy(_SEARCHES[search](levels, piece, ignore_case=True))
        (count,) = people.count(np.append(np.where(matches, 0, -1), -1)[codes], 1, working)
        if count < FEWEST_PEOPLE and (count or people.is_sample):
            yield piece


def _rare_values(
    people: SourcePeople, working: Working, name: str, values: Sequence[str]
) -> Iterator[str]:
    column = working.table.column(PROBE)
    counts = people.holding(column, working)
    is_id = people.is_id(name) or (names_people(name) and len(counts) > FEWEST_PEOPLE)
    if column.numbers is None:
        keys = [level_key(level) for level in column.categories()[1]]
        wanted: list[str | float] = [level_key(value.strip()) for value in values]
    else:
        keys = np.unique(column.numbers[~np.isnan(column.numbers)]).tolist()
        wanted = [_number_or_text(value) for value in values]
    held = dict(zip(keys, counts.tolist(), strict=True))
    # If most values are rare, the column probably holds names. A typed value is then hidden even if
    # no row has it.
    are_names = column.numbers is None and is_few(counts).sum() > max(
        len(counts) / 2, FEWEST_PEOPLE
    )
    usual = _standard_keys(column) if column.numbers is None else set()
    for value, key in zip(values, wanted, strict=True):
        # Text compared with a number column is a rating or a date, which identifies nobody.
        is_other_kind = isinstance(key, str) and column.numbers is not None
        is_harmless = key in usual or is_other_kind or _USUAL_CODE.fullmatch(value)
        is_rare = held[key] < FEWEST_PEOPLE if key in held else are_names or people.is_sample
        if is_id or (is_rare and not is_harmless):
            yield value


def telling_open_ends(result: Result) -> Iterator[tuple[str, str]]:
    """Yield the column and text of each answer in words that counts as a number, if few gave it.

    Words that only state a bound, such as "more than 4", identify nobody.
    """
    for column in result.source.columns:
        for text, _ in column.style.open_ends:
            if not names_a_bound(text):
                given = is_among(folded(as_text(whole(column.cells))), [text])
                if source_people(result).count(np.where(given, 0, -1), 1)[0] < FEWEST_PEOPLE:
                    yield column.name, text


def _number_or_text(value: str) -> float | str:
    try:
        return float(value)
    except ValueError:
        return value


def _standard_keys(column: Column) -> set[str]:
    """Return the keys of the column's ratings, statuses and currencies. They identify nobody."""
    levels = column.categories()[1]
    order = order_of(levels)
    ratings = order.off_scale + order.levels if order else ()
    return {*map(level_key, (*ratings, *standard_marks(levels)))}


def _is_no_answer(word: str) -> bool:
    word = word.strip()
    return not word or word.lower() in MISSING_WORDS or bool(re.match(NO_ANSWER, word))
