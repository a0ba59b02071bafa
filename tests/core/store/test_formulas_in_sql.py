"""A formula has the same value in the app, on applying and in each database."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import SavedModel
from kmeans_core.store.sql.scoring import scoring_sql

TYPES = {"Row": "int", "Qty": "int", "Price": "double", "Paid": "double"}
TYPES |= {"Firm": "text", "Churn": "text", "Placed": "text"}
ROWS = [
    (6, 2.55, 15.3, "Acme Ltd", "Yes", "2024-03-31 20:01:00 -0700"),
    (3, 411.5, 1234.5, "Acme Ltd.", "No", "2024-04-01T00:30+05:30"),
    (11, 11.29, 124.19, "ACME LTD", "No", "2024-03-09T23:00:00Z"),
    (3, 40, 1.005, "Bolt Inc", "Yes", "2024-02-29 12:00:00"),
    (1, 0.00001, 0.5, "Straße", "Yes", "2023-12-31 23:59:59+01:00"),
] * 6
FORMULAS = [
    "Qty*Price-Paid",
    "round(Qty*Price, 10)",
    "round(Qty*Price*1e9, 2)",
    "round(Paid, 2) + floor(Qty*Price*1000) + ceiling(Qty*Price*10)",
    "'x' & Qty*Price & if(Qty > 1, ' ' & Price/7, '')",
    "Firm does not end with 'Ltd'",
    "Firm = 'strasse'",
    "right(Firm, 3)",
    "Churn <> 1",
    "Placed between '2024-01' and '2024-03'",
    "day(Placed)",
]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    frame = pd.DataFrame([(row, *cells) for row, cells in enumerate(ROWS)], columns=list(TYPES))
    frame.to_csv(path := tmp_path_factory.mktemp("formulas") / "rows.csv", index=False)
    add = {f"f{place}": formula for place, formula in enumerate(FORMULAS)}
    return frame, cluster(path, 2, add=add, columns="Qty", log=[])


def assert_as_in_the_app(found, result):
    found = found.sort_values("Row")
    for place, formula in enumerate(FORMULAS):
        ours, theirs = result.table.column(f"f{place}"), found[f"f{place}"]
        if ours.numbers is None:
            assert theirs.tolist() == ours.texts(range(len(ROWS))), formula
        else:
            np.testing.assert_allclose(theirs.astype(float), ours.numbers, 1e-14, err_msg=formula)


def test_applying_to_the_rows_in_reverse(fitted, tmp_path):
    frame, result = fitted
    frame[::-1].to_csv(tmp_path / "new.csv", index=False)
    apply_to_file(SavedModel.of(result), tmp_path / "new.csv", tmp_path / "out.csv")
    assert_as_in_the_app(pd.read_csv(tmp_path / "out.csv"), result)


def test_a_database(fitted, database):
    frame, result = fitted
    sql = scoring_sql(SavedModel.of(result), "bills", database.dialect)
    found = database.answer("bills", TYPES, frame.to_numpy().tolist(), sql)
    assert_as_in_the_app(pd.DataFrame(found), result)


def test_a_query_stops_where_the_database_has_forgotten_the_zones(fitted, database):
    if database.dialect == "sqlite":
        return  # it has no type for times, and keeps them as text
    frame, result = fitted
    sql = scoring_sql(SavedModel.of(result), "bills", database.dialect)
    rows = frame.assign(Placed="2024-03-31 20:01:00-07:00").to_numpy().tolist()
    with pytest.raises(database.error, match="time zones differ"):
        database.answer("bills", TYPES | {"Placed": "timestamptz"}, rows, sql)
