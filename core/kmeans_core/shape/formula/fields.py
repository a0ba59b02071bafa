"""Describes columns as formulas see them, and the ways to read one. It loads no large library."""

from dataclasses import dataclass
from typing import Literal, Self

from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.table import Column

ValueKind = Literal["number", "date", "text", "test"]
Unit = tuple[str, str]  # a number's unit: a prefix such as "$", and a suffix such as " kg"
NO_UNIT: Unit = ("", "")
_SECONDS: Unit = ("", " sec")  # the unit of a duration such as 1:07:45


@dataclass(frozen=True)
class Field:
    """A column's name and type, without its cells: all that compiling a formula needs."""

    name: str
    kind: ValueKind
    unit: Unit = NO_UNIT
    computed: bool = False
    yes_no: bool = False  # whether the column is text that also serves as a test, or as 1 and 0
    numeric: bool = False  # whether the column is a category whose cells are numbers
    inexact: bool = False  # whether floating-point arithmetic may have changed the last digits
    order: tuple[str, ...] = ()  # the ratings that the numbers 1, 2, 3 and so on stand for
    marks: tuple[str, ...] = ()  # missing-value codes, such as 999
    origin: str = ""  # the source's column that a date comes from
    series: str = ""  # a name shared by the columns of one series, such as one for each month
    spread: bool = False  # whether a summary made this column for one value of another column
    trait: bool = False  # whether a summary copied this column, since all rows of an id agree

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
    """A placeholder in a formula's tree, which running fills with values and a query with SQL.

    `view` says which values it stands for:

    number, text: the column `name`, with dates as days since 1970 and text as typed.
    commonest: as text, but with each category in its commonest spelling.
    written: as text, but with missing-value codes left in.
    identity: a key that is equal for cells of `name` that are the same under `rule`.
    latest: the last day in the source's column `name`.
    mean, spread: the statistics of the row's group, for the `ScalingCall` number `index`.
    band: the row's band, for the `ScalingCall` number `index`.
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
        "band",
        "aggregate",
    ]
    name: str = ""
    index: int = 0
    rule: IdRule = "loose"


def is_percent(unit: Unit) -> bool:
    return unit[1].strip() == "%"
