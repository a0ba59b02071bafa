"""Notices that say how many rows a join matched, with examples of those that it did not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.wording import join_names, percent, plural, shortened
from kmeans_core.shape.frame import View
from kmeans_core.shape.steps import Join
from kmeans_core.shape.steps.join import SUGGESTED
from kmeans_core.tables.values.cells import as_text

ALL_MATCH, SOME_MATCH, NONE_MATCH = "join-matched", "join-unmatched", "join-no-match"
# The name of notices from reading or summarising a joined table, which may quote a cell.
ABOUT_JOINED = "joined-table"
_EXAMPLES, _ROWS_PREVIEWED = 3, 8
_ROWS_SEARCHED = 200  # the number of unmatched rows searched for different examples


class RepeatedKeys(UserError):
    """Says that a joined table has several rows for a key, so that it must be summarised first."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"{problem} Add a key, or summarise that table first (--join-summary {SUGGESTED})."
        )
        self.problem = problem


@dataclass(frozen=True)
class Matches(Notice):
    """The notice of one join. It keeps its counts, so that those of batches can be added up."""

    step: Join | None = None
    n_rows: int = 0
    n_matched: int = 0
    examples: tuple[str, ...] = ()  # some keys that found no row in the joined table
    theirs: tuple[str, ...] = ()  # some keys of the joined table
    first_matched: tuple[int, ...] = ()  # a few rows with different matches, for a preview


def key_examples(keys: Sequence[View], rows: Ints) -> tuple[str, ...]:
    """Return the first few different keys of these rows, as the file has them."""
    texts = (as_text(key.cells_at(rows[:_ROWS_SEARCHED])).to_pylist() for key in keys)
    written = (
        f"“{shortened(', '.join(parts), 30)}”" if all(map(str.strip, parts)) else "a blank"
        for parts in zip(*texts, strict=True)
    )
    return tuple(dict.fromkeys(written))[:_EXAMPLES]


def matches_of(step: Join, keys: Sequence[View], rows: Ints, theirs: Sequence[View]) -> Matches:
    """Return the notice that says how many rows a join matched. In `rows`, -1 means no match."""
    unmatched = np.flatnonzero(rows < 0)
    first = np.arange(min(_ROWS_SEARCHED, len(theirs[0].column.cells)))
    examples = key_examples(keys, unmatched), key_examples(theirs, first)
    matched = np.flatnonzero(rows >= 0)[:_ROWS_SEARCHED]
    different = matched[np.sort(np.unique(rows[matched], return_index=True)[1])]
    notice = _matches(step, len(rows), len(rows) - len(unmatched), *examples)
    return replace(notice, first_matched=tuple(different[:_ROWS_PREVIEWED].tolist()))


def added_up(notices: Iterable[Notice]) -> list[Notice]:
    """Return one notice for each join, from the notices of all batches of a file."""
    totals: dict[Join, Matches] = {}
    for new in notices:
        if isinstance(new, Matches) and (step := new.step):
            old = totals.get(step) or Matches("", "")
            examples = tuple(dict.fromkeys(old.examples + new.examples))[:_EXAMPLES]
            counts = old.n_rows + new.n_rows, old.n_matched + new.n_matched
            totals[step] = _matches(step, *counts, examples, new.theirs)
    return list(totals.values())


def refuse_no_match(notices: Iterable[Notice], tables: Iterable[str]) -> None:
    """Raise `UserError` if no row found its key in one of these joined tables."""
    names = set(tables)
    for notice in notices:
        is_named = isinstance(notice, Matches) and notice.step and notice.step.table in names
        if notice.name == NONE_MATCH and is_named:
            raise UserError(f"{notice.text} Choose another key or another file.")


def _matches(
    step: Join, n_rows: int, n_matched: int, examples: tuple[str, ...], theirs: tuple[str, ...]
) -> Matches:
    where, rest = f"{step.table} by {step.key_words()}", n_rows - n_matched
    if not rest:
        name, text = ALL_MATCH, f"All {plural(n_rows, 'row')} match {where}."
    elif not n_matched:
        name = NONE_MATCH
        text = (
            f"No row matches {where}. The rows have {join_names(examples)}, and that table has "
            f"{join_names(theirs) or 'no key'}."
        )
    else:
        name = SOME_MATCH
        get = "blanks" if step.summaries is None else "blanks, and 0 for counts and totals"
        text = (
            f"{n_matched:,} of {plural(n_rows, 'row')} ({percent(n_matched / n_rows)}) match "
            f"{where}. The rest, such as {join_names(examples)}, get {get}."
        )
    return Matches(name, text, (), (), step, n_rows, n_matched, examples, theirs)
