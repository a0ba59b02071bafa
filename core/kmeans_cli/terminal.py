"""Prints results to standard output, and progress and notices to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import shortened
from kmeans_core.present.command_line import option_words
from kmeans_core.present.grid import Grid

# The progress line has this width and is wiped with spaces, since the older Windows console prints
# escape codes as they are.
_PROGRESS_WIDTH = 60
_CLEAR_LINE = f"\r{' ' * _PROGRESS_WIDTH}\r"
_COLUMNS_ACROSS = 9


def printable(words: str) -> str:
    """Return `words` with spaces for control characters, which a terminal would act on."""
    return "".join(c if c.isprintable() else " " for c in words)


def tell(words: str, fixes: Iterable[Fix] = ()) -> None:
    """Print a message to standard error, with the command-line options that would fix it."""
    ways = [f"{fix.label}: {flags}" for fix in fixes if (flags := option_words(fix))]
    hint = f" ({'; '.join(ways)})" if ways else ""
    clear_progress()
    print(printable(words + hint), file=sys.stderr)


def tell_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        tell(f"Note: {notice.text}", notice.fixes)


def clear_progress() -> None:
    if sys.stderr.isatty():
        print(end=_CLEAR_LINE, file=sys.stderr, flush=True)


def say(*lines: str) -> None:
    """Print lines of a result to standard output."""
    clear_progress()
    for line in lines:
        print(printable(line))


def say_json(record: dict[str, Any], notices: list[Notice]) -> None:
    """Print `record` as JSON, with the notices' texts under "notices"."""
    say(
        *json.dumps(record | {"notices": [notice.text for notice in notices]}, indent=2).split("\n")
    )


def say_table(lines: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> None:
    """Print a table. Columns are right-aligned, except those whose indexes are in `left`."""
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            c.ljust(widths[i]) if i in left else c.rjust(widths[i]) for i, c in enumerate(line)
        )
        say("  ".join(cells).rstrip())


def say_grid(grid: Grid) -> None:
    """Print a grid, as several tables if it has many columns."""
    for part in grid.in_parts(_COLUMNS_ACROSS):
        head = [h.text if h.number is None else f"Cluster {h.number + 1}" for h in part.headings]
        lines = [["", *head]]
        for row in part.rows:
            name = "  " * row.minor + shortened(row.plain, 44) + ":" * (row.cell is None)
            lines.append([name, *(cell.text for cell in part.cells(row))])
        say("")
        say_table(lines)


class TerminalProgress(Progress):
    """Shows progress on one updating line of standard error, if that is a terminal."""

    def __init__(self) -> None:
        self._next_at = time.monotonic() + 0.3 if sys.stderr.isatty() else float("inf")

    def report(self, stage: str, fraction: float | None = None) -> None:
        if time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + 0.1
            how_far = "" if fraction is None else f" {fraction:.0%}"
            line = shortened(printable(stage) + how_far, _PROGRESS_WIDTH)
            print(end=_CLEAR_LINE + line, file=sys.stderr, flush=True)
