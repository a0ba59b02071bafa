"""In a large table, a sample tells the ids that do not repeat from those that do."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core.shape.suggest import repeating_id
from kmeans_core.tables.read import from_dataframe

ROWS = 120_000


@pytest.mark.parametrize(
    ("customers", "repeats"), [(ROWS, False), (110_000, False), (100_000, True), (500, True)]
)
def test_ids_repeat_from_six_rows_for_five_customers(customers, repeats):
    ids = np.random.default_rng(0).permutation(np.arange(ROWS) % customers)
    table = from_dataframe(pd.DataFrame({"CustomerID": [f"C{each}" for each in ids]}))
    assert repeating_id(table) == (("CustomerID", customers) if repeats else None)
