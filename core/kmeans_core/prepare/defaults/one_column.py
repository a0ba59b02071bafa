"""Gives the default for one column from its meaning, before it is compared with the others."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.prepare.columns import known_values
from kmeans_core.prepare.defaults.meaning import Meaning, meaning_of
from kmeans_core.prepare.defaults.missing_codes import likely_code
from kmeans_core.prepare.defaults.roles import Role
from kmeans_core.prepare.defaults.tails import transform_for
from kmeans_core.recipe.recipe import Transform
from kmeans_core.shape.steps.base import Recoding
from kmeans_core.tables.table import Column

INSPECTED_ROWS = 20_000  # the size of the sample of rows from which a column's transform is chosen

REASONS: dict[Role, str] = {
    "amount": "It is a measurement or a count.",
    "rating": "It is a rating.",
    "category": "It holds categories. Tick it to cluster on it; otherwise it describes clusters.",
    "label": "It looks like a class label: its numbers are names, not amounts.",
    "flag": "It holds a yes/no flag or one of two codes, and would split the rows by itself.",
    "outcome": "It looks like an outcome, which tests the clusters only if it had no say in them.",
    "time": "It holds dates, years or times, which say when and not what.",
    "rank": "It is a rank, which spreads the rows evenly whatever groups they form.",
    "coordinate": "It is a map coordinate, and would cut the clusters into regions.",
    "id": "It looks like an id or a running number: near numbers do not mean similar rows.",
    "code": "It looks like a code: its numbers are names, not amounts.",
    "weight": "It describes how the survey was sampled, not who answered.",
    "design": "It describes how the survey was sampled, not who answered.",
    "text": "It holds free text or ids.",
    "constant": "It has the same value in every row.",
    "source": "It names the file or sheet that each row came from.",
    "exported": "It holds the result of an earlier clustering.",
}


@dataclass(frozen=True)
class Battery:
    """Names the ratings that share one scale, and the response styles that were found in them."""

    names: tuple[str, ...]
    level_out: bool = False  # whether each person's mean rating should be subtracted
    has_straightliners: bool = False  # whether some people gave one answer throughout


@dataclass(frozen=True)
class Advice:
    """Holds the default for one column, with the reasons that the user is shown."""

    meaning: Meaning
    use: bool
    use_reason: str
    transform: Transform = "none"
    transform_reason: str = ""
    battery: Battery | None = None
    # Whether the column is left out only for having too many missing values.
    too_sparse: bool = False
    # The columns, in order, of the series over time that this column belongs to.
    series: tuple[str, ...] = ()
    # How this column recodes the columns in `meaning.sources`, if it does.
    recoding: Recoding | None = None


def advise_alone(column: Column, sample: Ints | None = None) -> Advice:
    """Return the column's default without regard to other columns. `sample` holds row numbers."""
    meaning, n_rows = meaning_of(column), len(column.cells)
    if meaning.role == "constant" and column.missing == n_rows:
        return Advice(meaning, False, "It is empty.")
    if meaning.role != "amount":
        return Advice(meaning, meaning.role == "rating", REASONS[meaning.role])
    values = known_values(column, sample_rows(n_rows, INSPECTED_ROWS) if sample is None else sample)
    codes = [float(code) for code in meaning.gap_codes]
    values = values[~np.isin(values, codes)]
    # If the sample holds only one value, read the whole column: a sample can miss the few that
    # differ.
    if len(values) < 2 or values.min() == values.max():
        values = known_values(column)
        values = values[~np.isin(values, codes)]
    code = likely_code(values)
    transform = transform_for(values if code is None else values[values != code])
    return Advice(meaning, True, REASONS["amount"], *transform)
