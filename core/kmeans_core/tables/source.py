"""What the reader of each format hands over."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Thread
from typing import Any, TypeVar

import pyarrow as pa

from kmeans_core.notices import Notice, UserError
from kmeans_core.progress import Progress
from kmeans_core.tables.options import ReadOptions

Answer = TypeVar("Answer")


@dataclass
class Source:
    """A file being read. The reader updates `found`, `notices` and `fraction` as it goes."""

    name: str
    # Runs of rows, in columns named by their place. A later run may be wider than an earlier one.
    grids: Iterator[pa.Table] = field(default_factory=lambda: iter(()))
    headers: Sequence[str] | None = None  # None where they are somewhere among the rows
    declared: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)  # `Style` by column
    found: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    notices: list[Notice] = field(default_factory=list)
    fraction: float = 1.0  # of the file that the grids so far cover
    streams: bool = False  # whether the first grid's types hold for all
    rows_skipped: int = 0  # above the first grid

    def note(self, notice: Notice) -> None:
        """Say a thing once, however many parts of the file give cause."""
        if all(known.name != notice.name for known in self.notices):
            self.notices.append(notice)


def grid_of(columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Table:
    return pa.Table.from_arrays(list(columns), [str(place) for place in range(len(columns))])


def stacked(grids: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(grids, promote_options="default")


def damaged(name: str, form: str) -> UserError:
    return UserError(
        f"{name} is damaged or cut short: it is not a whole {form} file. Download or save it again."
    )


def awaited(work: Callable[[], Answer], progress: Progress) -> Answer:
    """For a library call that cannot be interrupted: on Cancel it is left to finish alone."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([future], timeout=0.02).done:
        progress.check()
    return future.result()
