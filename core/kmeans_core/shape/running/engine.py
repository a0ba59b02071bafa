"""Evaluates compiled formulas in DuckDB, which can read only the arrays that it is handed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
from sqlglot import exp

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.sql_dialects import DUCKDB, NO_EXTENSIONS
from kmeans_core.base.sql_nodes import Node
from kmeans_core.base.threads import parallel_map
from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.formula.terms import bound
from kmeans_core.shape.formula.translation import in_dialect
from kmeans_core.shape.formula.windows import lift_windows

Arrays = Mapping[Placeholder, pa.Array]

ROW = Placeholder("number", index=-1)  # a dummy column, or in a summary each row's group
# The settings that cut DuckDB off from files and the network. They run after connecting, because
# they also forbid setting the folder for temporary files.
_SEAL = "SET enable_external_access = false; SET lock_configuration = true"
# DuckDB would print a progress bar in interactive Python.
_QUIET = "SET enable_progress_bar = false"
_BATCH_ROWS = 1 << 17  # the rows in a batch, each of which DuckDB gives to one thread
# DuckDB's memory limit is fixed, since spilling to disk changes the last digits of a sum.
_MEMORY = "512MB"
# DuckDB's more exact sum and mean (Kahan's summation).
_COMPENSATED = {exp.Sum: "FSUM", exp.Avg: "FAVG"}


def evaluated(
    nodes: Sequence[Node], arrays: Arrays, constants: Mapping[Placeholder, Node], progress: Progress
) -> list[pa.ChunkedArray]:
    """Evaluate each expression in every row, and return one array for each expression."""
    query = _select(nodes, list(arrays), constants)
    return _answer(query, _batches(arrays), progress, temp_directory="").columns


def aggregated(
    nodes: Sequence[Node], arrays: Arrays, constants: Mapping[Placeholder, Node], progress: Progress
) -> list[pa.ChunkedArray]:
    """Evaluate each aggregate for every group. `arrays[ROW]` numbers the rows' groups from 0.

    Each query runs on one thread, since a sum's last digits depend on the order of its terms.
    Distinct counts are slow, so each gets a query of its own, and the queries run in parallel.
    """
    is_slow = [node.find(exp.Distinct) is not None for node in nodes]
    shares = [[place] for place, slow in enumerate(is_slow) if slow]
    shares += filter(None, [[place for place, slow in enumerate(is_slow) if not slow]])

    def answer(places: list[int]) -> list[pa.ChunkedArray]:
        query = _by_group(_select([nodes[place] for place in places], list(arrays), constants))
        return _answer(query, _batches(arrays), progress, threads=1, temp_directory="").columns

    found = dict(zip(chain(*shares), chain(*parallel_map(answer, shares)), strict=True))
    return [found[place] for place in range(len(nodes))]


def aggregated_on_disk(
    nodes: Sequence[Node],
    batches: Iterable[Arrays],
    constants: Mapping[Placeholder, Node],
    progress: Progress,
) -> list[pa.ChunkedArray]:
    """Evaluate each aggregate for every group, from batches of rows, spilling to disk if needed."""
    rest = iter(batches)
    first = next(rest)
    failures: list[BaseException] = []

    def record_batches() -> Iterator[pa.RecordBatch]:
        try:
            for arrays in chain([first], rest):
                yield from _batches(arrays)
        except BaseException as error:
            # Keep the error to raise later, as DuckDB keeps only its text.
            failures.append(error)

    query = _by_group(_select(nodes, list(first), constants))
    reader = pa.RecordBatchReader.from_batches(_batches(first).schema, record_batches())
    with TemporaryDirectory(prefix="kmeans-") as folder:
        answer = _answer(
            query, reader, progress, threads=1, temp_directory=folder, memory_limit=_MEMORY
        )
    if failures:
        raise failures[0]
    return answer.columns


def _select(
    nodes: Sequence[Node], inputs: list[Placeholder], constants: Mapping[Placeholder, Node]
) -> Node:
    """Build the SELECT. Columns are called c0, c1 and so on, so no user's name enters the query."""

    def fill(wanted: Placeholder) -> Node:
        if wanted in constants:
            return exp.paren(constants[wanted])
        return exp.column("g" if wanted == ROW else f"c{inputs.index(wanted)}")

    outputs = [in_dialect(bound(node, fill), DUCKDB) for node in nodes]
    query = exp.select(*(node.as_(f"r{i}") for i, node in enumerate(outputs))).from_("source")
    for node in list(query.find_all(*_COMPENSATED)):
        node.replace(exp.Anonymous(this=_COMPENSATED[type(node)], expressions=[node.this]))
    return query


def _by_group(query: Node) -> Node:
    rows: Node = exp.to_table("source")
    for windows in lift_windows(query.expressions, exp.column("g")):
        rows = exp.select("*", *windows).from_(rows).subquery("windowed")
    return query.from_(rows).where("g >= 0").group_by("g").order_by("g")


def _batches(arrays: Arrays) -> pa.RecordBatchReader:
    names = ["g" if wanted == ROW else f"c{place}" for place, wanted in enumerate(arrays)]
    return pa.Table.from_arrays(list(arrays.values()), names).to_reader(_BATCH_ROWS)


def sealed_database(**config: Any) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB connection that can read no file, reach no network and load no extension."""
    return duckdb.connect(config=config | NO_EXTENSIONS).execute(_QUIET).execute(_SEAL)


def _answer(query: Node, rows: pa.RecordBatchReader, progress: Progress, **config: Any) -> pa.Table:
    """Run a query on a helper thread, so that `progress` can interrupt it."""
    text = query.sql(DUCKDB.syntax, copy=False)
    with sealed_database(**config) as database, ThreadPoolExecutor(1) as thread:
        database.register("source", rows.__arrow_c_stream__())
        answer = thread.submit(lambda: database.sql(text).to_arrow_table())
        try:
            while not wait([answer], timeout=0.02).done:
                progress.check()
        finally:
            while not wait([answer], timeout=0.005).done:
                database.interrupt()
        try:
            return answer.result()
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except duckdb.OutOfRangeException:
            raise UserError("A formula's numbers are too large. Divide them first.") from None
