"""Revises the advice on each column in the light of the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import percent
from kmeans_core.prepare.columns import gaps, is_mark
from kmeans_core.prepare.defaults import batteries, redundancy
from kmeans_core.prepare.defaults.coverage import costly_columns
from kmeans_core.prepare.defaults.missing_codes import zeros_for_unknown
from kmeans_core.prepare.defaults.one_column import RATING, Advice, Battery
from kmeans_core.prepare.defaults.roles import added_by_export, names_a_class, names_an_outcome
from kmeans_core.prepare.defaults.selection import Candidates, choose
from kmeans_core.prepare.defaults.tails import transform_for
from kmeans_core.tables.table import Table, numbers_of

COMPARED_ROWS = 2_000  # they give a correlation to within about 0.04
_MOST_CELLS, _FEWEST_ROWS = 2_000_000, 100
_MOST_LEVELS = 20  # with more, a category names the rows rather than sorts them
# What a table with nothing better is clustered on: the first of these that it has.
_LAST_RESORTS = (("rank",), ("flag", "label", "outcome", "year", "time"))


def rows_to_compare(n_columns: int) -> int:
    """Return the size of the sample that `compare_columns` needs."""
    return max(_FEWEST_ROWS, min(COMPARED_ROWS, _MOST_CELLS // n_columns))


def compare_columns(
    table: Table, advice: dict[str, Advice], rows: Ints, progress: Progress
) -> None:
    """Change `advice` in place, by what a sample of `rows` shows."""
    columns = _Columns(table, advice, rows)
    for step in (
        columns.find_batteries,
        columns.mark_zeros,
        columns.leave_out_sparse,
        columns.leave_out_copies,
        columns.make_room_for_rows,
        columns.use_coordinates_if_alone,
        columns.choose_categories,
        columns.leave_out_screening,
        columns.use_last_resorts,
        columns.read_habits,
        columns.treat_parts_alike,
    ):
        progress.check()
        step()


class _Columns:
    """One sample of a table's rows, read with the missing marks and orders of the advice."""

    def __init__(self, table: Table, advice: dict[str, Advice], rows: Ints) -> None:
        self.table, self.advice, self.rows = table, advice, rows
        self.batteries: list[list[str]] = []
        self._read: dict[object, Floats] = {}

    def revise(self, name: str, **changes: Any) -> None:
        self.advice[name] = replace(self.advice[name], **changes)

    def used(self) -> list[str]:
        return [name for name, entry in self.advice.items() if entry.use]

    def measurements(self) -> dict[str, Floats]:
        """The used number columns outside the batteries."""
        rated = {name for names in self.batteries for name in names}
        names = (n for n in self.used() if n not in rated and self.advice[n].role == "measurement")
        return {name: self.numbers(name) for name in names}

    def numbers(self, name: str) -> Floats:
        entry = self.advice[name]
        key = (name, entry.missing_values, entry.order)
        if key not in self._read:
            self._read[key] = self._read_numbers(name)
        return self._read[key]

    def _read_numbers(self, name: str) -> Floats:
        """An ordered category counts its steps from 1."""
        column, entry = self.table.column(name), self.advice[name]
        if column.kind == "category":
            codes, levels = column.categories()
            steps = {level: step for step, level in enumerate(entry.order, 1)}
            return np.array([*(steps.get(x, np.nan) for x in levels), np.nan])[codes[self.rows]]
        values = numbers_of(column)[self.rows]
        if entry.missing_values:
            values[np.isin(values, [float(code) for code in entry.missing_values])] = np.nan
        return values

    def levels(self, name: str) -> Ints:
        column = self.table.column(name)
        if column.kind == "category":
            column = column.reread(None, self.advice[name].missing_values)
            codes = column.categories()[0][self.rows]
            return codes + 1 if is_mark(column) else codes
        values = self.numbers(name)
        return np.where(np.isnan(values), -1, np.unique(values).searchsorted(values))

    def find_batteries(self) -> None:
        ranges, steps = {}, {}
        for name, entry in self.advice.items():
            if entry.role == "measurement" or (entry.role == "label" and not names_a_class(name)):
                values = self.numbers(name)
                high = np.fmax.reduce(values)
                if high <= batteries.HIGHEST_RATING and not (values % 1 > 0).any():
                    ranges[name] = (int(np.fmin.reduce(values)), int(high))
            elif entry.use:
                steps[name] = entry.order
            elif self.table.column(name).kind == "category" and not entry.order:
                levels = self.table.column(name).categories()[1]
                if len(levels) == 2:  # only "Agree" and "Disagree" may have been given
                    steps[name] = levels
        self.batteries = batteries.number_batteries(ranges)
        for name in (name for names in self.batteries for name in names):
            rating = Advice(True, RATING, "measurement")
            self.advice[name] = replace(rating, missing_values=self.advice[name].missing_values)
        for names, scale in batteries.word_batteries(steps):
            for name in names:
                self.revise(name, use=True, use_reason=RATING, order=scale)
            if len(names) >= batteries.FEWEST_QUESTIONS:
                self.batteries.append(names)

    def mark_zeros(self) -> None:
        for name in zeros_for_unknown(self.measurements()):
            if self.table.column(name).style.computed:
                continue
            known = self.numbers(name)
            transform, reason = transform_for(known[known > 0])
            marks = (*self.advice[name].missing_values, "0")
            self.revise(name, missing_values=marks, transform=transform, transform_reason=reason)

    def known_share(self, name: str) -> float:
        column, entry = self.table.column(name), self.advice[name]
        if column.kind == "category" and not entry.order:
            column = column.reread(None, entry.missing_values)
        elif entry.missing_values:
            return float(np.mean(~np.isnan(self.numbers(name))))
        return 1.0 if is_mark(column) else 1 - column.missing / self.table.n_rows

    def leave_out_sparse(self) -> None:
        """A row is placed on half of the columns, so a column is asked for half of the rows."""
        known = {name: self.known_share(name) for name in self.used()}
        fullest = max(known.values(), default=0)
        for name, share in known.items():
            if share < fullest / 2:
                reason = f"{percent(1 - share)} of it is missing, too much to compare rows on."
                self.revise(name, use=False, use_reason=reason, too_sparse=True)

    def make_room_for_rows(self) -> None:
        known = {name: ~np.isnan(self.numbers(name)) for name in self.used()}
        for name in costly_columns(known):
            reason = "Many rows lack it, and with it they would have too few values to be placed."
            self.revise(name, use=False, use_reason=reason, too_sparse=True)

    def leave_out_copies(self) -> None:
        numbers = self.measurements()
        originals: dict[bytes, str] = {}
        for name, values in list(numbers.items()):
            first = originals.setdefault(values.tobytes(), name)
            if first != name and self.are_equal(first, name):
                reason = f"It is an exact copy of {first}, and would count twice."
                self.revise(name, use=False, use_reason=reason)
                del numbers[name]
        for name, average in redundancy.repeated_readings(numbers).items():
            reason = f"It is one of the readings behind {average}, and would count twice."
            self.revise(name, use=False, use_reason=reason)
            del numbers[name]
        for name, original in redundancy.near_copies(numbers).items():
            reason = f"It says nearly the same as {original}, and would count twice."
            self.revise(name, use=False, use_reason=reason)

    def are_equal(self, *names: str) -> bool:
        first, second = (numbers_of(self.table.column(name)) for name in names)
        return np.array_equal(first, second, equal_nan=True)

    def use_coordinates_if_alone(self) -> None:
        places = [name for name, entry in self.advice.items() if entry.role == "coordinate"]
        if not self.used():
            for name in places:
                reason = "The table has no amounts, so its rows are grouped by where they lie."
                self.revise(name, use=True, use_reason=reason)

    def is_category(self, name: str) -> bool:
        """Whether it is a flag or a category that could be clustered on."""
        column, entry = self.table.column(name), self.advice[name]
        if entry.use or entry.too_sparse or names_an_outcome(name) or added_by_export(name):
            return False
        if column.kind == "category":
            n_levels = len(column.categories()[1]) + is_mark(column)
            repeats = 2 <= n_levels <= min(_MOST_LEVELS, self.table.n_rows / 2)
        else:  # codes are read as numbers, which is harmless for up to three
            is_coded = entry.role == "label" and not names_a_class(name)
            repeats = entry.role == "flag" or (is_coded and self.levels(name).max() < 3)
        return repeats and self.known_share(name) >= 0.5

    def choose_categories(self) -> None:
        used = self.used()
        if used and all(self.advice[name].role == "coordinate" for name in used):
            return
        numbers = self.measurements()
        ratings = {name: self.numbers(name) for name in used if name not in numbers}
        categories = {name: self.levels(name) for name in self.advice if self.is_category(name)}
        chosen, left_out = choose(Candidates(numbers, ratings, categories))
        for name, reason in (chosen | left_out).items():
            self.revise(name, use=name in chosen, use_reason=reason)

    def leave_out_screening(self) -> None:
        """A question such as "Do you ever shop here?", whose "No" ends the survey."""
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
        return two_levels or self.advice[name].role == "flag"

    def use_last_resorts(self) -> None:
        reason = "No column is clearly a measurement, so the number columns that vary are used."
        for roles in _LAST_RESORTS:
            if not self.used():
                for name in [name for name, entry in self.advice.items() if entry.role in roles]:
                    self.revise(name, use=True, use_reason=reason)

    def read_habits(self) -> None:
        for members in self.batteries:
            names = tuple(name for name in members if self.advice[name].use)
            if len(names) < batteries.FEWEST_QUESTIONS:
                continue
            answers = np.array([self.numbers(name) for name in names]).T
            level_out = batteries.level_in(answers) == "hides"
            battery = Battery(names, level_out, batteries.has_straightliners(answers))
            for name in names:
                self.revise(name, battery=battery)

    def treat_parts_alike(self) -> None:
        for total, parts in redundancy.totals(self.measurements()).items():
            family = self.advice[total].family or total
            self.revise(total, family=family)
            transform = self.advice[total].transform
            reason = f"It is a part of {total}, and is treated as that is."
            for name in parts:
                self.revise(name, family=family, transform=transform, transform_reason=reason)
