"""Evaluates a pivot's aggregates in one pass.

A pivot has the same aggregate once for each value, restricted to the rows with that value. Run as
written, each row would be tested against every value. Here the rows are grouped by id and value.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from sqlglot import exp

from kmeans_core.base.arrays import Ints
from kmeans_core.base.progress import Progress
from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.confining import Rows, confined
from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.formula.outputs import Grouping
from kmeans_core.shape.formula.terms import inputs_of
from kmeans_core.shape.running import engine
from kmeans_core.shape.running.engine import ROW, Arrays
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy, whole

# The fewest conditions for which a pivot is grouped by condition. With fewer, testing each row
# costs less than the extra queries; a judgement.
_FEWEST_TESTS = 8

Constants = Mapping[Placeholder, Node]


def aggregated(
    grouping: Grouping, arrays: Arrays, constants: Constants, progress: Progress
) -> list[pa.ChunkedArray]:
    """Evaluate each aggregate for every group, computing the columns of a pivot in one pass."""
    alike = defaultdict[tuple[Node, Placeholder], dict[int, Node]](dict)
    for place, aggregate, test in grouping.confinements:
        if len(read := [each for each in inputs_of([test]) if each in arrays]) == 1:
            alike[aggregate, read[0]][place] = test
    found: dict[int, pa.ChunkedArray] = {}
    for (aggregate, column), tests in alike.items():
        if len(tests) < _FEWEST_TESTS:
            continue
        passed = _test_passed([*tests.values()], column, arrays[column], constants, progress)
        if passed is not None:
            answers = _by_test(aggregate, passed, len(tests), arrays, constants, progress)
            found.update(zip(tests, answers, strict=True))
    rest = {place: node for place, node in enumerate(grouping.aggregates) if place not in found}
    answers = engine.aggregated([*rest.values()], arrays, constants, progress)
    found.update(zip(rest, answers, strict=True))
    return [found[place] for place in range(len(found))]


def _test_passed(
    tests: Sequence[Node],
    column: Placeholder,
    values: pa.Array,
    constants: Constants,
    progress: Progress,
) -> Ints | None:
    """Return the number of the test that each row passes, or -1. Return None if one passes two."""
    if not pa.types.is_dictionary(values.type):
        values = values.dictionary_encode()
    levels = pa.concat_arrays([values.dictionary, pa.nulls(1, values.dictionary.type)])
    passed = np.full(len(levels), -1, np.int32)
    for number, answer in enumerate(engine.evaluated(tests, {column: levels}, constants, progress)):
        passes = to_numpy(answer)
        if (passed[passes] >= 0).any():
            return None
        passed[passes] = number
    is_known = to_numpy(values.is_valid())
    return passed[np.where(is_known, to_numpy(values.indices), -1)]


def _by_test(
    aggregate: Node,
    passed: Ints,
    n_tests: int,
    arrays: Arrays,
    constants: Constants,
    progress: Progress,
) -> list[pa.ChunkedArray]:
    """Return, for each test, the aggregate of each group's rows that passed it."""
    groups = to_numpy(arrays[ROW])
    n_groups, counts = int(groups.max()) + 1, (groups >= 0) & (passed >= 0)
    # Number each pair of a condition and a group, and then renumber those that have rows from 0.
    cells = (passed.astype(np.int64) * n_groups + groups)[counts]
    is_filled = np.zeros(n_tests * n_groups, bool)
    is_filled[cells] = True
    numbers = np.cumsum(is_filled, dtype=np.int32) - 1
    by_row = np.full(len(groups), -1, np.int32)
    by_row[counts] = numbers[cells]
    (filled,) = engine.aggregated(
        [aggregate], {**arrays, ROW: from_numpy(by_row)}, constants, progress
    )
    first_row = {wanted: values[:1] for wanted, values in arrays.items()}
    first_row[ROW] = from_numpy(np.zeros(1, np.int32))
    of_no_rows = confined(aggregate, Rows(exp.false(), exp.false()))
    (empty,) = engine.aggregated([of_no_rows], first_row, constants, progress)
    answers = pa.concat_arrays([whole(filled), whole(empty)])
    numbers[~is_filled] = len(filled)
    return [pa.chunked_array([answers.take(from_numpy(n))]) for n in numbers.reshape(n_tests, -1)]
