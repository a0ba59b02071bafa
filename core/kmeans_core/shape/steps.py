"""The steps that shape a table. They hold plain text, so a project or a command can repeat them."""

from msgspec import Struct

from kmeans_core.tables.ids import IdRule


class Filter(Struct, frozen=True, tag="filter"):
    """Keeps the rows for which `condition` holds."""

    condition: str


class Compute(Struct, frozen=True, tag="compute"):
    """Adds a column."""

    name: str
    formula: str


class Aggregate(Struct, frozen=True):
    """One column of a `Summarise` step, such as Spend from `sum(Quantity * Price)`."""

    name: str
    formula: str


class Summarise(Struct, frozen=True, tag="summarise"):
    """Makes one row for each value of the column `per`. With no summaries, the suggested ones."""

    per: str
    summaries: tuple[Aggregate, ...] = ()
    ids: IdRule | None = None  # when two ids are the same; None until it is chosen from the values


Step = Filter | Compute | Summarise
