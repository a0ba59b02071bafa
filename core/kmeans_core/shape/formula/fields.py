"""What a formula knows of a column, and the ways in which it reads one. This loads no library."""

from dataclasses import dataclass
from typing import Literal, Self

from kmeans_core.tables.table import Column

ValueKind = Literal["number", "date", "text", "test"]
Unit = tuple[str, str]  # what stands before a number, and after it
NO_UNIT: Unit = ("", "")
_SECONDS: Unit = ("", " sec")  # what a duration such as 1:07:45 counts


@dataclass(frozen=True)
class Field:
    name: str
    kind: ValueKind
    unit: Unit = NO_UNIT
    computed: bool = False
    yes_no: bool = False  # text that also serves as a test, or as 1 and 0
    numeric: bool = False  # a category whose cells are numbers
    inexact: bool = False  # it may be off in its last digits
    order: tuple[str, ...] = ()  # the ratings that the numbers 1, 2, 3 and so on stand for
    marks: tuple[str, ...] = ()  # the values that count as missing
    origin: str = ""  # the source's column that a date comes from

    @classmethod
    def of(cls, column: Column) -> Self:
        style, is_text = column.style, column.kind in ("category", "text")
        return cls(
            column.name,
            "text" if is_text else "date" if column.kind == "date" else "number",
            _SECONDS if style.duration and not is_text else (column.prefix, column.suffix),
            yes_no=style.yes_no,
            numeric=is_text and style.otherwise_numbers,
            order=style.order,
            marks=style.missing_values,
            origin=column.name if column.kind == "date" else "",
        )


@dataclass(frozen=True)
class Placeholder:
    """A gap in a formula's tree, which the app fills with values and a query with SQL.

    number, text: the column `name`, with dates as days since 1970 and text as typed.
    commonest: as text, but with each category in its commonest spelling.
    written: as text, but with the cells that are marked as missing.
    identity: anything that is equal where the cells of `name` mean the same.
    latest: the last day in the source's column `name`.
    mean, spread: those of the row's group, in the plan's `Scaling` number `index`.
    aggregate: the summary's aggregate number `index`.
    """

    view: Literal[
        "number",
        "text",
        "commonest",
        "written",
        "identity",
        "latest",
        "mean",
        "spread",
        "aggregate",
    ]
    name: str = ""
    index: int = 0


def is_percent(unit: Unit) -> bool:
    return unit[1].strip() == "%"
