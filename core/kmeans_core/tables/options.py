"""Defines the user's options for reading a file.

The window imports it at start, so keep it light.
"""

from dataclasses import dataclass
from typing import Any, Literal

from kmeans_core.base.notices import Fix

Kind = Literal["number", "category", "date", "text"]

SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Spaces"}
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "utf-16-le": "Unicode (UTF-16, little-endian)",
    "utf-16-be": "Unicode (UTF-16, big-endian)",
    "utf-32": "Unicode (UTF-32)",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese, simplified (GB18030)",
    "big5hkscs": "Chinese, traditional (Big5)",
    "cp949": "Korean (Windows-949)",
}


@dataclass(frozen=True)
class ReadOptions:
    """Says how to read a file. An option that is None is detected from the file."""

    sheet: str | None = None
    header_row: int | None = None  # the row with the column names, counted from 1; 0 for none
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    day_first: bool | None = None
    keep_all: bool = False  # keep blank rows, totals, units and notes as part of the table
    sample: int | None = None  # read only a seeded random sample of this many rows
    all_sheets: bool = False  # stack a workbook's sheets


IMPORT_OPTIONS = Fix("Import options…", "action", {"name": "import-options"})
ALL_SHEETS = Fix("Stack all sheets", "reading", {"all_sheets": True})
BRING_BACK = Fix("Bring back", "reading", {"keep_all": True})


def read_again(label: str, **changes: Any) -> Fix:
    """Return a notice's button that reads the file again with these options changed."""
    return Fix(label, "reading", changes)
