"""Holds the state that the formulas of all steps share while they are compiled."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.fields import Field, Placeholder
from kmeans_core.tables.ids import IdRule


@dataclass(frozen=True)
class ScalingCall:
    """Holds a call of `zscore` or `ntile`, whose statistics are learned from the fitted rows."""

    value: Node
    groups: tuple[Field, ...]  # the columns within whose groups a `zscore` is scaled
    keys: tuple[Placeholder, ...]  # the values that tell the groups apart, for each grouping column
    n_bands: int = 0  # the number of bands of an `ntile`; 0 for a `zscore`
    # The column that an `ntile` divides, if its argument is a bare column.
    column: Field | None = None


@dataclass
class Context:
    """The state that the formulas of all steps share while they are compiled."""

    source_dates: Sequence[str]
    scalings: list[ScalingCall] = field(default_factory=list)
    # How each column's ids are compared. A column that is not listed uses the "loose" rule.
    id_rules: dict[str, IdRule] = field(default_factory=dict)
    # Whether a call of `legacy`, which keeps old formulas' rules, is being compiled.
    legacy: bool = False
