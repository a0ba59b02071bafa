"""Revises each column's default by comparing it with the other columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names, percent
from kmeans_core.prepare.columns import gaps, is_mark
from kmeans_core.prepare.defaults import batteries, keys, redundancy, series
from kmeans_core.prepare.defaults.coverage import costly_columns
from kmeans_core.prepare.defaults.derived import derived_columns, is_plain_sum
from kmeans_core.prepare.defaults.missing_codes import zeros_for_unknown
from kmeans_core.prepare.defaults.one_column import REASONS, Advice, Battery
from kmeans_core.prepare.defaults.roles import Role
from kmeans_core.prepare.defaults.selection import Candidates, choose
from kmeans_core.prepare.defaults.tails import transform_for
from kmeans_core.tables.table import Table, numbers_of
from kmeans_core.vocabulary.names import names_a_class, names_an_outcome

# The rows sampled to compare columns. This many give a correlation to within about 0.04.
COMPARED_ROWS = 2_000
_MOST_CELLS, _FEWEST_ROWS = 2_000_000, 100
_MOST_LEVELS = 20  # a category with more levels is too fine to cluster on by default
# The most grouping columns, and the most amounts, that a suspected id or code is compared with.
_MOST_GROUPINGS = 10
# The roles to fall back on when no column would be clustered. The first set that the table's number
# columns have is used.
_LAST_RESORTS = (("rank",), ("flag", "label", "outcome", "time"))


def rows_to_compare(n_columns: int) -> int:
    """Return how many rows to sample for comparing the columns with each other."""
    return max(_FEWEST_ROWS, min(COMPARED_ROWS, _MOST_CELLS // n_columns))


def compare_columns(
    table: Table, advice: dict[str, Advice], rows: Ints, progress: Progress
) -> None:
    """Revise each column's default settings in place, by comparing the columns on sampled rows."""
    columns = _Columns(table, advice, rows)
    for step in (
        columns.find_batteries,
        columns.find_series,
        columns.leave_out_keys,
        columns.mark_zeros,
        columns.leave_out_sparse,
        columns.leave_out_beside_spreads,
        columns.leave_out_copies,
        columns.leave_out_derived,
        columns.make_room_for_rows,
        columns.use_coordinates_if_alone,
        columns.choose_categories,
        columns.leave_out_screening,
        columns.use_last_resorts,
        columns.read_habits,
    ):
        progress.check()
        step()


class _Columns:
    """Holds a sample of the table and the columns' defaults. Each method revises them by a rule."""

    def __init__(self, table: Table, advice: dict[str, Advice], rows: Ints) -> None:
        self.table, self.advice, self.rows = table, advice, rows
        self.batteries: list[list[str]] = []
        self._read: dict[object, Floats] = {}

    def revise(self, name: str, **changes: Any) -> None:
        self.advice[name] = replace(self.advice[name], **changes)

    def reinterpret(self, name: str, **changes: Any) -> None:
        """Change what a column is taken to mean, such as its role or its missing-value codes."""
        self.revise(name, meaning=replace(self.advice[name].meaning, **changes))

    def role(self, name: str) -> Role:
        return self.advice[name].meaning.role

    def with_role(self, *roles: str) -> list[str]:
        return [name for name in self.advice if self.role(name) in roles]

    def used(self) -> list[str]:
        return [name for name, entry in self.advice.items() if entry.use]

    def amounts(self) -> dict[str, Floats]:
        """Return the sampled values of each used column of quantities that is in no time series."""
        single = (name for name in self.used() if not self.advice[name].series)
        return {name: self.numbers(name) for name in single if self.role(name) == "amount"}

    def numbers(self, name: str) -> Floats:
        """Return the column's sampled values, with NaN for gaps and for the codes of gaps."""
        meaning = self.advice[name].meaning
        key = (name, meaning.gap_codes, meaning.order)
        if key not in self._read:
            self._read[key] = self._read_numbers(name)
        return self._read[key]

    def _read_numbers(self, name: str) -> Floats:
        column, meaning = self.table.column(name), self.advice[name].meaning
        if column.kind == "category":
            codes, levels = column.categories()
            steps = {level: step for step, level in enumerate(meaning.order, 1)}
            return np.array([*(steps.get(x, np.nan) for x in levels), np.nan])[codes[self.rows]]
        values = numbers_of(column)[self.rows]
        if meaning.gap_codes:
            values[np.isin(values, [float(code) for code in meaning.gap_codes])] = np.nan
        return values

    def levels(self, name: str) -> Ints:
        """Return each sampled row's level number, or -1 for a gap."""
        column = self.table.column(name)
        if column.kind == "category":
            column = column.reread(None, self.advice[name].meaning.gap_codes)
            codes = column.categories()[0][self.rows]
            return codes + 1 if is_mark(column) else codes
        if column.kind == "text":
            texts = [text or "" for text in column.texts(self.rows)]
            places = {text: place for place, text in enumerate(sorted({"", *texts}), -1)}
            return np.array([places[text] for text in texts], np.intp)
        values = self.numbers(name)
        return np.where(np.isnan(values), -1, np.unique(values).searchsorted(values))

    def find_batteries(self) -> None:
        """Use as ratings the columns that share a scale, in numbers or in words."""
        ranges, steps = {}, {}
        for name, entry in self.advice.items():
            role = entry.meaning.role
            if self.table.column(name).style.series:
                continue
            if role == "amount" or (role == "label" and not names_a_class(name)):
                values = self.numbers(name)
                high = np.fmax.reduce(values)
                if high <= batteries.HIGHEST_RATING and not (values % 1 > 0).any():
                    ranges[name] = (int(np.fmin.reduce(values)), int(high))
            elif role == "rating":
                steps[name] = entry.meaning.order
            elif role == "category" and not entry.meaning.order:
                levels = self.table.column(name).categories()[1]
                # A column with two levels may still be a rating: perhaps people chose only "Agree"
                # and "Disagree".
                if len(levels) == 2:
                    steps[name] = levels
        for names in batteries.number_batteries(ranges):
            counts = batteries.counts_among({name: self.numbers(name) for name in names})
            self.batteries.append([name for name in names if name not in counts])
            for name in self.batteries[-1]:
                self.use_as_rating(name, ())
        for names, scale in batteries.word_batteries(steps):
            for name in names:
                self.use_as_rating(name, scale)
            if len(names) >= batteries.FEWEST_QUESTIONS:
                self.batteries.append(names)

    def find_series(self) -> None:
        """Find columns that hold one measure over time, and use them all with one transform."""
        read = (c for c in self.table.columns if c.kind == "number" and not c.style.series)
        unfit = ("rating", "flag", "exported", "weight", "design")
        named = series.numbered_alike([c.name for c in read if self.role(c.name) not in unfit])
        found = [names for names in named if series.is_series(names, self.matrix(names))]
        for names in (*series.spread_series(self.table), *found):
            transform, reason = series.shared_transform(self.matrix(names))
            why = f"It is a point of the series {names[0]} to {names[-1]}."
            for name in names:
                meaning = self.advice[name].meaning
                if meaning.role != "constant":
                    meaning = replace(meaning, role="amount")
                    self.advice[name] = Advice(meaning, True, why, transform, reason)
                self.revise(name, series=tuple(names))

    def matrix(self, names: list[str]) -> Floats:
        """Return the sampled values of these columns, in shape (rows, columns)."""
        return np.array([self.numbers(name) for name in names]).T

    def use_as_rating(self, name: str, order: tuple[str, ...]) -> None:
        meaning = replace(self.advice[name].meaning, role="rating", order=order)
        self.advice[name] = Advice(meaning, True, REASONS["rating"])

    def leave_out_keys(self) -> None:
        """Leave out the numbers that other columns show to be line numbers, codes or ids."""
        others = self.with_role("id", "code", "text", "category")[:_MOST_GROUPINGS]
        groups = {name: self.levels(name) for name in others}
        words = {name: groups[name] for name in others if self.role(name) in ("text", "category")}
        for name, other in keys.line_numbers(self.amounts(), groups).items():
            self.reinterpret(name, role="id")
            self.revise(name, use=False, use_reason=f"It numbers the rows within each {other}.")
        for name, other in keys.coded_columns(self.amounts(), words).items():
            self.reinterpret(name, role="label", sources=(other,))
            self.revise(name, use=False, use_reason=f"Its numbers are codes for {other}.")
        traits = groups | {name: self.levels(name) for name in [*self.amounts()][:_MOST_GROUPINGS]}
        for name, other in keys.group_ids(self.amounts(), traits).items():
            self.reinterpret(name, role="id")
            reason = f"It looks like an id: the rows of each of its values share one {other}."
            self.revise(name, use=False, use_reason=reason)

    def mark_zeros(self) -> None:
        """Read 0 as a gap in the columns where it means "not measured"."""
        for name in zeros_for_unknown(self.amounts()):
            if self.table.column(name).style.computed:
                continue
            known = self.numbers(name)
            transform, reason = transform_for(known[known > 0])
            self.reinterpret(name, gap_codes=(*self.advice[name].meaning.gap_codes, "0"))
            self.revise(name, transform=transform, transform_reason=reason)

    def known_share(self, name: str) -> float:
        """Return the share of the rows in which the column has no gap."""
        column, meaning = self.table.column(name), self.advice[name].meaning
        if column.kind == "category" and not meaning.order:
            column = column.reread(None, meaning.gap_codes)
        elif meaning.gap_codes:
            return float(np.mean(~np.isnan(self.numbers(name))))
        return 1.0 if is_mark(column) else 1 - column.missing / self.table.n_rows

    def leave_out_sparse(self) -> None:
        """Leave out each column that is known for under half as many rows as the fullest one."""
        known = {name: self.known_share(name) for name in self.used()}
        fullest = max(known.values(), default=0)
        for name, share in known.items():
            if share < fullest / 2:
                reason = f"{percent(1 - share)} of it is missing, too much to compare rows on."
                self.revise(name, use=False, use_reason=reason, too_sparse=True)

    def leave_out_beside_spreads(self) -> None:
        for name, reason in series.left_out_beside_spreads(self.table, self.used()).items():
            self.revise(name, use=False, use_reason=reason)

    def make_room_for_rows(self) -> None:
        """Leave out the emptiest columns if that lets many more rows get a cluster."""
        known = {name: ~np.isnan(self.numbers(name)) for name in self.used()}
        for name in costly_columns(known):
            reason = "Many rows lack it, and with it they would have too few values to be placed."
            self.revise(name, use=False, use_reason=reason, too_sparse=True)

    def leave_out_copies(self) -> None:
        """Leave out copies and near-copies. Of two copies, the one with the shorter name stays."""
        numbers = self.amounts()
        originals: dict[bytes, str] = {}
        for name, values in sorted(numbers.items(), key=lambda item: len(item[0])):
            first = originals.setdefault(values.tobytes(), name)
            if first != name and self.are_equal(first, name):
                reason = f"It is an exact copy of {first}, and would count twice."
                self.revise(name, use=False, use_reason=reason)
                del numbers[name]
        for name, original in redundancy.near_copies(numbers).items():
            reason = f"It says nearly the same as {original}, and would count twice."
            self.revise(name, use=False, use_reason=reason)

    def leave_out_derived(self) -> None:
        """Leave out totals and scores of other columns, unless the user's own formula made them."""
        read = (name for name in self.used() if not self.table.column(name).style.computed)
        numbers = {name: self.numbers(name) for name in read}
        for name, sources in derived_columns(numbers).items():
            if self.role(name) != "amount" or self.advice[name].series:
                continue
            self.reinterpret(name, sources=sources)
            reason = f"It is worked out from {join_names(sources)}, which would count twice."
            self.revise(name, use=False, use_reason=reason)
            # Give the parts of a sum their total's transform. Parts are often zero, which hides a
            # heavy tail that the total shows.
            transform = self.advice[name].transform
            if transform != "none" and is_plain_sum(numbers[name], [numbers[n] for n in sources]):
                reason = f"It is a part of {name}, which has a heavy tail."
                for part in (part for part in sources if not self.advice[part].series):
                    self.revise(part, transform=transform, transform_reason=reason)

    def are_equal(self, *names: str) -> bool:
        first, second = (numbers_of(self.table.column(name)) for name in names)
        return np.array_equal(first, second, equal_nan=True)

    def use_coordinates_if_alone(self) -> None:
        if not self.used():
            for name in self.with_role("coordinate"):
                reason = "The table has no amounts, so its rows are grouped by where they lie."
                self.revise(name, use=True, use_reason=reason)

    def is_category(self, name: str) -> bool:
        """Return whether a column is an unused yes/no or category that could be clustered on."""
        column, entry = self.table.column(name), self.advice[name]
        role = entry.meaning.role
        if (
            entry.use
            or entry.too_sparse
            or role in ("exported", "source")
            or names_an_outcome(name)
        ):
            return False
        if column.kind == "category":
            n_levels = len(column.categories()[1]) + is_mark(column)
            repeats = 2 <= n_levels <= min(_MOST_LEVELS, self.table.n_rows / 2)
        else:
            # Numeric codes for groups are clustered as numbers, so accept only columns with up to
            # three codes, where that does no harm.
            is_coded = role == "label" and not names_a_class(name) and not entry.meaning.sources
            repeats = role == "flag" or (is_coded and self.levels(name).max() < 3)
        return repeats and self.known_share(name) >= 0.5

    def choose_categories(self) -> None:
        used = self.used()
        if used and all(self.role(name) == "coordinate" for name in used):
            return
        # When a series over time is clustered, categories only describe its clusters, so none is
        # used.
        if any(self.advice[name].series for name in used):
            return
        numbers = self.amounts()
        ratings = {name: self.numbers(name) for name in used if name not in numbers}
        categories = {name: self.levels(name) for name in self.advice if self.is_category(name)}
        chosen, left_out = choose(Candidates(numbers, ratings, categories))
        for name, reason in (chosen | left_out).items():
            self.revise(name, use=name in chosen, use_reason=reason)

    def leave_out_screening(self) -> None:
        """Leave out a question such as "Do you ever shop here?", whose "No" ends the survey."""
        flags = {name: self.levels(name) for name in self.used() if self.is_flag(name)}
        asked = [name for name in self.used() if not is_mark(self.table.column(name))]
        if not flags or not any(self.table.column(name).missing for name in asked):
            return
        known = sum(~gaps(self.table.column(name))[self.rows] for name in asked)
        placed = 2 * known >= len(asked)
        for name, levels in flags.items():
            if len(set(levels[placed].tolist()) - {-1}) == 1 < len(set(levels.tolist()) - {-1}):
                reason = "All who answered the other questions gave the same answer to it."
                self.revise(name, use=False, use_reason=reason)

    def is_flag(self, name: str) -> bool:
        column = self.table.column(name)
        two_levels = column.kind == "category" and len(column.categories()[1]) == 2
        return two_levels or self.role(name) == "flag"

    def use_last_resorts(self) -> None:
        reason = "No column is clearly a measurement, so the number columns that vary are used."
        for roles in _LAST_RESORTS:
            if not self.used():
                for name in self.with_role(*roles):
                    if self.table.column(name).kind == "number":
                        self.revise(name, use=True, use_reason=reason)

    def read_habits(self) -> None:
        """Record for each set of ratings whether people rate high or give one answer to all."""
        places = {column.name: place for place, column in enumerate(self.table.columns)}
        for members in self.batteries:
            names = tuple(name for name in members if self.advice[name].use)
            if len(names) < batteries.FEWEST_QUESTIONS:
                continue
            answers = np.array([self.numbers(name) for name in names]).T
            level_out = batteries.level_in(answers) == "hides"
            in_table_order = tuple(sorted(names, key=places.__getitem__))
            battery = Battery(in_table_order, level_out, batteries.has_straightliners(answers))
            for name in names:
                self.revise(name, battery=battery)
