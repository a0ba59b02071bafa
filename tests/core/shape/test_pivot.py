"""A wide spread is grouped in one pass, and must equal its columns worked out one at a time."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.running import pivot
from kmeans_core.shape.steps import Aggregate, Summarise
from kmeans_core.shape.steps.spread import Spread
from kmeans_core.tables.read import from_dataframe

FORMULAS = [
    "sum(x) / overall(sum(x))", "sum(if(x > 5, x))", "count()", "distinct(Note)", "median(x)",
    "mode(Note)", "last(x, Day)", "sum_once(x, Note)", "percentile(x, 0.9)", "only(Note)",
]  # fmt: skip


@pytest.mark.parametrize(
    ("across", "values", "formulas"),
    [
        ("Kind", ("'a'", "'b'", "'c'"), FORMULAS),
        ("weekday(Day)", ("1", "2", "7"), FORMULAS[2:3]),
        ("Kind", ("'a'", "'A.'", "'b'"), FORMULAS[2:3]),
    ],
    ids=["text", "number", "two values that match the same rows"],
)
def test_one_pass_gives_the_same_columns(across, values, formulas, monkeypatch):
    random = np.random.default_rng(0)
    lines = pd.DataFrame(
        {
            "Id": random.integers(100, 130, 200),
            "Kind": random.choice([*"abcA"], 200),
            "Note": random.choice([*"xyz"], 200),
            "Day": np.datetime64("2024-01-01") + 7 * np.arange(200) + random.integers(3, size=200),
            "x": random.integers(1, 9, 200),
        }
    )
    source = from_dataframe(lines.mask(random.random(lines.shape) < 0.1))
    spreads = tuple(Spread(across, formula, values, "gap") for formula in formulas)
    step, tables = Summarise("Id", (Aggregate("n", "count()"),), spreads=spreads), []
    for fewest in 2, 1_000:
        monkeypatch.setattr(pivot, "_FEWEST_TESTS", fewest)
        working = run_steps(source, [step])
        tables.append({c.name: c.cells.to_pylist() for c in working.table.columns})
    assert tables[0] == tables[1] and len(tables[0]) == 2 + 3 * len(formulas)
