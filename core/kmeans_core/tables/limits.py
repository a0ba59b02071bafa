"""Limits the size of a table that is opened whole.

Samples and streams are limited only in width.
"""

from kmeans_core.base.notices import UserError
from kmeans_core.tables.options import IMPORT_OPTIONS, read_again

MOST_TABLE_ROWS = 100_000_000
COLUMNS = 20_000
BYTES = 16 << 30  # the limit on the total size of a table's cells, after decompression
ROW_BYTES = 16 << 20
WORKBOOK_BYTES = 2 << 30  # the limit on a workbook's size, after decompression
WORKBOOK_CELLS = 100_000_000  # the limit on a sheet's cells, from A1 to the last one in use
OFFERED_SAMPLE_ROWS = 1_000_000
# A database table of up to `DATABASE_ROWS` rows is read whole. A larger one opens on a sample,
# which takes well under a second to fetch. Wide tables get fewer rows.
DATABASE_ROWS, DATABASE_SAMPLE_ROWS = 1_000_000, 100_000
DATABASE_VALUES = 1_000_000  # the most different values that are fetched to find cut points
_SAMPLE_CELLS = 20_000_000
_BYTES_A_CELL = 16  # memory for a cell's parsed number and its prepared value
_HEADROOM = 1.25


def free_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def database_rows(columns: int) -> int:
    """Return the most rows that are fetched from a database unless the user asks for more."""
    return min(DATABASE_ROWS, _SAMPLE_CELLS // columns)


def database_sample(columns: int) -> int:
    """Return the size of the sample that stands for a larger table of a database."""
    return min(DATABASE_SAMPLE_ROWS, database_rows(columns))


def check_size(name: str, rows: float, columns: int, cell_bytes: float, memory: int) -> None:
    """Raise an error if a table of this size is too large to open, and offer a sample that fits."""
    needed = _HEADROOM * (cell_bytes + _BYTES_A_CELL * rows * columns)
    if rows > MOST_TABLE_ROWS:
        cause = f"it has over {MOST_TABLE_ROWS:,} rows"
    elif cell_bytes > BYTES:
        cause = f"its cells take over {BYTES >> 30} GB"
    elif needed > memory:
        cause = (
            f"it needs about {needed / 2**30:.1f} GB of memory and {memory / 2**30:.1f} are free"
        )
    else:
        return
    fitting = int(rows * min(memory / needed, BYTES / max(cell_bytes, 1)) / 4)
    sample = max(1, min(OFFERED_SAMPLE_ROWS, _SAMPLE_CELLS // columns, fitting))
    sample = int(float(f"{sample:.1g}"))
    raise UserError(
        f"{name} is too large to open whole: {cause}. Open a random sample of it.",
        read_again(f"Open {sample:,} random rows", sample=sample),
    )


def too_wide(name: str) -> UserError:
    return UserError(
        f"{name} has over {COLUMNS:,} columns, which is the limit. "
        "Check the separator, or save fewer columns.",
        IMPORT_OPTIONS,
    )
