"""The steps that shape a table. They hold plain text, so a project or a command can repeat them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Filter:
    """Keeps the rows for which `condition` holds."""

    condition: str


@dataclass(frozen=True)
class Compute:
    """Adds a column."""

    name: str
    formula: str


@dataclass(frozen=True)
class Summary:
    """One column of a `Summarise` step, such as Spend from `sum(Quantity * Price)`."""

    name: str
    formula: str


@dataclass(frozen=True)
class Summarise:
    """Makes one row for each value of the column `per`. With no summaries, the suggested ones."""

    per: str
    summaries: tuple[Summary, ...] = ()


Step = Filter | Compute | Summarise
