"""Writes SQL that prepares one column. Each class mirrors a step of `prepare.steps`."""

from collections.abc import Mapping

import numpy as np
from sqlglot import exp

from kmeans_core.base.arrays import Floats
from kmeans_core.base.sql_nodes import Node, case, double, filled_in
from kmeans_core.prepare.steps import CategoryStep, NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.run.model_columns import ModelColumn
from kmeans_core.run.spellings import other_spellings
from kmeans_core.run.sql.cells import value_of
from kmeans_core.run.sql.nodes import is_null, minus, squared, times, total
from kmeans_core.run.sql.spelled import Spelled
from kmeans_core.run.sql.stages import Stages, cell
from kmeans_core.run.sql.typed import stored_kind
from kmeans_core.store.privacy.masked_levels import MaskedCategoryStep
from kmeans_core.store.privacy.people import WITHHELD
from kmeans_core.store.saved_model import largest_measurable
from kmeans_core.tables.options import ReadOptions
from kmeans_core.vocabulary.cells import MISSING_WORDS

Notes = list[tuple[Node, str]]

_GAP, _UNSEEN = -1, -2  # codes for a missing value, and for a level that the fit did not see
_LARGEST_WHOLE = 2.0**127  # the largest whole number that any database's integer types hold
_FORMS = {
    "none": "x",
    "log": "CASE WHEN x > 0 THEN LN(x) END",
    "log1p": "CASE WHEN x >= 0 THEN LN(1 + x) END",
    "signed_log": "SIGN(x) * LN(1 + ABS(x))",
    "sqrt": "CASE WHEN x >= 0 THEN SQRT(x) END",
    "signed_sqrt": "SIGN(x) * SQRT(ABS(x))",
}


class CellReader:
    """Writes SQL that reads a database's cells. A workbook reads its own in a subclass."""

    def __init__(self, stages: Stages) -> None:
        self.stages = stages

    def number(self, column: ModelColumn, reading: ReadOptions) -> Node:
        """Return the cell's number, or days since 1970, or NULL for a gap."""
        return value_of(self.stages, column, reading)

    def code(self, column: ModelColumn, words: Mapping[int, list[str]], otherwise: int) -> Node:
        """Return SQL that maps a cell's text to its code in `words`, or else to `otherwise`."""
        every_word = (word for some in words.values() for word in some)
        spelled = Spelled(self.stages, cell(column.source_name), every_word)
        answers = ((some, exp.convert(code)) for code, some in words.items())
        return self.stages.define("level", spelled.which(answers, exp.convert(otherwise)))


class NumberInSql:
    """Writes SQL that reads, fills, transforms and scales one number column."""

    def __init__(
        self,
        reader: CellReader,
        column: ModelColumn,
        step: NumberStep,
        reading: ReadOptions,
        *,
        on_ground: bool = False,
    ) -> None:
        self.step, stages = step, reader.stages
        self.value = value = reader.number(column, reading)
        self.is_gap = is_null(value)
        self.overflows: Notes = []
        limit = largest_measurable(step)
        if limit < np.inf and not (
            stored_kind(column, stages.dialect) == "whole" and limit > _LARGEST_WHOLE
        ):
            too_large = exp.Abs(this=value.copy()) > double(limit)
            self.overflows.append((too_large, f"{step.name} is too large to measure"))
            value = case([(exp.not_(too_large), value)])
        if step.fill is not None:
            value = filled_in("COALESCE(x, fill)", value, fill=double(step.fill))
        self.filled = value
        # For a longitude measured on the globe, the SQL of its second coordinate: the depth below
        # the origin. None for other columns.
        self.depth: Node | None = None
        # A latitude or longitude is prepared by `RowInSql`, together with the other of the pair.
        if on_ground:
            return
        if step.log_unit != 1:
            value = times(value.copy(), double(1 / step.log_unit))
        formed = filled_in(_FORMS[step.form], value)
        if step.limits:
            formed = formed if isinstance(formed, exp.Column) else stages.define("formed", formed)
            low, high = map(double, step.limits)
            formed = case([(formed < low, low), (formed > high, high)], formed)
        # The scaled value stays NULL for a gap that is not filled.
        scaled = times(minus(formed, step.center), double(step.factor))
        self.prepared = stages.define("prepared", scaled)

    def obstacles(self) -> Notes:
        """Return (test, reason) for each way in which this column can leave a row unlabelled."""
        step = self.step
        if step.form not in ("log", "log1p", "sqrt"):
            return []
        low = self.value <= 0 if step.form == "log" else self.value < 0
        return [(low, f"{step.name} is too low for {FORMS[step.form].label}")]

    def remarks(self) -> Notes:
        """Return (test, note) for each note that this column can add to a labelled row."""
        filled = f"{self.step.name} filled with the median"
        return [] if self.step.fill is None else [(self.is_gap, filled)]

    def squared_difference(self, center: Floats, weights: Floats | None = None) -> Node:
        """Return SQL for this column's squared difference from a centre.

        With `weights`, it is a term of the distance over known columns, so a missing value adds 0.
        """
        squares = [squared(minus(node, at)) for node, at in zip(self._nodes, center, strict=True)]
        if weights is not None:
            pairs = zip(squares, weights, strict=True)
            squares = [
                each if weight == 1 else times(each, double(weight)) for each, weight in pairs
            ]
        summed = total(squares) if self.depth else squares[0]
        return summed if weights is None else filled_in("COALESCE(x, 0)", summed)

    def weighted(self, slopes: Floats) -> Node:
        terms = [
            times(node, double(slope)) for node, slope in zip(self._nodes, slopes, strict=True)
        ]
        return total(terms) if self.depth else terms[0]

    @property
    def _nodes(self) -> list[Node]:
        return [self.prepared] if self.depth is None else [self.prepared, self.depth]


class CategoryInSql:
    """Writes SQL that recognises a category's level and looks up its part of each distance."""

    def __init__(self, reader: CellReader, column: ModelColumn, step: CategoryStep) -> None:
        self.step = step
        groups = [*([level] for level in step.levels), list(step.pooled)]
        self._named = {slot: g for slot, g in enumerate(groups) if g and g != [WITHHELD]}
        gap_words = MISSING_WORDS if column.numeric_codes else ("",)
        # A format 1 model may have two levels that differ only in case, such as Straße and STRASSE.
        # The app uses the later one, so test it first.
        levels = {_GAP: [*gap_words, *column.missing_values], **dict(reversed(self._named.items()))}
        others = other_spellings(column.levels_under(step), column.spellings)
        words = {
            slot: [*some, *(other for other, level in others if level in some)]
            for slot, some in levels.items()
        }
        self._slot = reader.code(column, words, _UNSEEN)
        self.is_gap = self._slot.eq(_GAP)
        self.overflows: Notes = []
        # The prepared coordinates of each level, with a last row for any level that the model does
        # not name.
        in_slot = (np.eye(step.width) - step.shares) * step.factor
        other = (
            in_slot[step.rare_slot]
            if isinstance(step, MaskedCategoryStep)
            else np.zeros(step.width)
        )
        self.points = np.vstack([in_slot, other])

    def obstacles(self) -> Notes:
        return []

    def remarks(self) -> Notes:
        """Return (test, note) for each note that this column can add to a labelled row."""
        step = self.step
        how = "rare or not seen" if isinstance(step, MaskedCategoryStep) else "not seen"
        found: Notes = [(self._slot.eq(_UNSEEN), f"This {step.name} was {how} in the fit")]
        if step.fill:
            found.append((self.is_gap, f"{step.name} filled with its commonest value"))
        return found

    def squared_difference(self, center: Floats, weights: Floats | None = None) -> Node:
        """Return SQL for this column's squared difference from a centre, optionally weighted."""
        squares = (self.points - center) ** 2
        return self.looked_up((squares if weights is None else squares * weights).sum(axis=1))

    def weighted(self, slopes: Floats) -> Node:
        return self.looked_up(self.points @ slopes)

    def looked_up(self, values: Floats) -> Node:
        """Return SQL for the entry of `values` for the cell's level, or 0 for an unfilled blank.

        `values` has an entry for each row of `points`.
        """
        by_slot = {slot: values[slot] for slot in self._named}
        filled = (values[slot] for slot, group in self._named.items() if self.step.fill in group)
        by_slot[_GAP] = next(filled, 0.0)
        branches = [(exp.convert(slot), double(value)) for slot, value in by_slot.items()]
        return case(branches, double(values[-1]), of=self._slot)


ColumnInSql = NumberInSql | CategoryInSql
