"""Writes SQL for the rules that span a row's columns. It mirrors `Preparation.apply`."""

import math
import sys
from collections.abc import Sequence

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, case, double, filled_in
from kmeans_core.prepare.ground import EARTH_RADIUS
from kmeans_core.prepare.place import LARGEST_DEGREES, Place, off_the_globe
from kmeans_core.prepare.preparation import NO_DATA, ONE_ANSWER_NOTE, TOO_MANY_GAPS
from kmeans_core.prepare.steps import UNMARKED, NumberStep
from kmeans_core.run.sql.nodes import any_of, divided_by, least, minus, times, total
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.sql.columns import CategoryInSql, CellReader, ColumnInSql, Notes, NumberInSql


class RowInSql:
    """Writes SQL that prepares all columns of a row, and tests whether it can be labelled."""

    def __init__(self, reader: CellReader, saved: SavedModel) -> None:
        stages = reader.stages
        self._stages, self._rules = stages, saved.model.preparation.rules
        readings = saved.copied_columns()
        places = saved.model.preparation.places
        paired = {name for place in places for name in place.names}
        self.columns: list[ColumnInSql] = [
            NumberInSql(
                reader,
                column,
                step,
                readings.get(column.name, saved.reading),
                on_ground=step.name in paired,
            )
            if isinstance(step, NumberStep)
            else CategoryInSql(reader, column, step)
            for column, step in zip(saved.columns, saved.model.preparation.steps, strict=True)
        ]
        self._counted = [column for column in self.columns if column.step.fill != UNMARKED]
        self._unfilled = [column for column in self._counted if column.step.fill is None]
        numbers = {c.step.name: c for c in self.columns if isinstance(c, NumberInSql)}
        self._batteries = [[numbers[name] for name in names] for names in self._rules.batteries]
        self._off_the_ground: Notes = []
        for place in places:
            self._put_on_the_ground(place, *(numbers[name] for name in place.names))
        for names in self._rules.centred_sets:
            self._remove_level([numbers[name] for name in names])
        # SQL that tests whether the row has a gap and is placed by its known columns. It is None if
        # the model never does that.
        self.has_gap: Node = None
        if self._rules.keeps_gaps and self._unfilled:
            gap = any_of([column.is_gap for column in self._unfilled])
            self.has_gap = stages.define("gaps", _one_if(gap)).eq(1)

    def obstacles(self) -> Notes:
        """Return (test, reason) for each way a row can be left out, in the app's order."""
        rules, counted = self._rules, self._counted
        needs_all = len(counted) == rules.least_known
        required = counted if needs_all else [] if rules.keeps_gaps else self._unfilled
        found = [overflow for column in self.columns for overflow in column.overflows]
        found += [(column.is_gap, f"no {column.step.name}") for column in required]
        if rules.least_known and counted and len(required) < len(counted):
            known = self._count_known(counted)
            found.append((known.eq(0), NO_DATA))
            found += [(known < rules.least_known, TOO_MANY_GAPS)] * (rules.least_known > 1)
        if rules.without_one_answer and self._batteries:
            found.append((exp.and_(*map(self._has_one_answer, self._batteries)), ONE_ANSWER_NOTE))
        found += [obstacle for column in self.columns for obstacle in column.obstacles()]
        return found + self._off_the_ground

    def remarks(self) -> Notes:
        """Return (test, note) for each note that a labelled row can get."""
        partly_known = self._unfilled if self._rules.keeps_gaps else []
        found = [(column.is_gap, f"Placed without {column.step.name}") for column in partly_known]
        return found + [remark for column in self.columns for remark in column.remarks()]

    def _count_known(self, columns: Sequence[ColumnInSql]) -> Node:
        return self._stages.define("count", total([_one_if(exp.not_(c.is_gap)) for c in columns]))

    def _has_one_answer(self, battery: Sequence[NumberInSql]) -> Node:
        def lowest(template: str) -> Node:
            # Databases differ in whether LEAST skips NULL, so replace a missing value with the
            # largest number.
            largest = double(sys.float_info.max)
            answers = [filled_in(template, column.value, gap=largest) for column in battery]
            return least(answers, self._stages.dialect)

        same = lowest("COALESCE(x, gap)").eq(exp.Neg(this=lowest("COALESCE(-x, gap)")))
        return exp.and_(self._count_known(battery) > len(battery) // 2, same)

    def _put_on_the_ground(
        self, place: Place, latitude: NumberInSql, longitude: NumberInSql
    ) -> None:
        """Write SQL that turns a latitude and a longitude into coordinates on a globe."""
        define, angles = self._stages.define, []
        origins = 0, place.ground.origin_longitude
        for column, largest, origin in zip(
            (latitude, longitude), LARGEST_DEGREES, origins, strict=True
        ):
            is_off, name = exp.Abs(this=column.filled.copy()) > largest, column.step.name
            self._off_the_ground += [(column.is_gap, f"no {name}")] * (column.step.fill is None)
            self._off_the_ground.append((is_off, off_the_globe(name, largest)))
            radians = times(minus(column.filled.copy(), origin), double(math.pi / 180))
            angles.append(define("angle", case([(exp.not_(is_off), radians)])))
        on_globe = [
            define("globe", filled_in(template, angles[0], y=angles[1]))
            for template in ("COS(x) * COS(y)", "COS(x) * SIN(y)", "SIN(x)")
        ]
        slopes = EARTH_RADIUS * place.ground.rotation * place.factors[:, None]
        offsets = (place.centers - [0, 0, EARTH_RADIUS]) * place.factors
        latitude.prepared, longitude.prepared, longitude.depth = (
            define(
                "prepared",
                minus(
                    total([times(n, double(s)) for n, s in zip(on_globe, row, strict=True) if s]),
                    offset,
                ),
            )
            for row, offset in zip(slopes.tolist(), offsets.tolist(), strict=True)
        )

    def _remove_level(self, battery: Sequence[NumberInSql]) -> None:
        ratings = [column.prepared for column in battery]
        known = total([_one_if(exp.not_(rating.is_(exp.null()))) for rating in ratings])
        summed = total([filled_in("COALESCE(x, 0)", rating) for rating in ratings])
        level = self._stages.define("mean", divided_by(summed, filled_in("NULLIF(x, 0)", known)))
        for column in battery:
            column.prepared = self._stages.define("prepared", column.prepared - level)


def _one_if(test: Node) -> Node:
    """Return SQL for 1 if the test holds and else 0, since SQL Server has no Boolean values."""
    return case([(test, exp.Literal.number(1))], exp.Literal.number(0))
