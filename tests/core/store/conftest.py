import csv

import numpy as np
import pytest

from kmeans_core import cluster
from kmeans_core.tables.read import read_table
from tests.databases import DATABASES

# Every method, and between them every distance, scaling, transform and way with gaps.
SETTINGS = {
    "kmeans": {"columns": ["age", "spend", "visits", "plan", "joined"], "log": ["spend", "visits"]},
    "filled": {"columns": ["age", "spend", "plan", "gift"], "missing": "fill", "scale": "robust"},
    "range": {"columns": ["age", "balance"], "scale": "range", "weights": {"age": 2}, "log": []},
    "roots": {"columns": ["balance", "visits"], "sqrt": ["balance", "visits"], "log": []},
    "codes": {"columns": ["age", "region"], "kinds": {"region": "category"}, "missing": "fill"},
    "decorrelated": {"columns": ["age", "spend", "plan"], "distance": "decorrelated"},
    "learned": {
        "columns": ["age", "balance"],
        "log": ["balance"],
        "distance": "learned",
        "scale": "range",
    },
    "mixture": {"columns": ["age", "spend"], "method": "mixture", "scale": "range"},
    "bayesian": {"columns": ["age", "spend"], "method": "bayesian"},
    "spectral": {"columns": ["age", "spend"], "method": "spectral"},
}
PLANS = ["basic", 'O\'Neil "plus"', "Größe\\ ${x}"]


def _write_rows(path, rows, separator=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    return path


def _read_rows(path, separator=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter=separator))


@pytest.fixture(scope="session")
def write_rows():
    return _write_rows


@pytest.fixture(scope="session")
def read_rows():
    return _read_rows


@pytest.fixture(scope="session")
def members(tmp_path_factory):
    """A file of 600 invented members in three overlapping groups, with gaps and rare values."""
    random = np.random.default_rng(7)
    rows = []
    for row in range(600):
        group = row % 3
        plan = PLANS[group if random.random() < 0.7 else random.integers(3)]
        day = np.datetime64("2020-01-01") + int(300 * group + random.integers(500))
        rows.append(
            {
                "member": f"M{row:04}",
                "age": 999 if row % 97 == 5 else round(random.normal(30 + 18 * group, 7), 2),
                "spend": "" if row % 41 == 3 else round(random.lognormal(3 + group, 0.5), 2),
                "visits": random.poisson(1 + 3 * group),
                "balance": round(random.normal(200 * group - 200, 150), 2),
                "plan": {11: "founder", 12: "staff", 13: ""}.get(row, plan),
                "gift": "Y" if random.random() < 0.2 + 0.2 * group else "",
                "region": "NA" if row % 50 == 7 else group + random.integers(1, 3),
                "joined": "" if row == 20 else day,
            }
        )
    return _write_rows(tmp_path_factory.mktemp("store") / "members.csv", rows)


@pytest.fixture(scope="session")
def table(members):
    return read_table(members)


@pytest.fixture(scope="session")
def fitted(members):
    """The members' result under one of `SETTINGS`, by its key."""
    results = {}

    def fit(key):
        if key not in results:
            results[key] = cluster(members, 3, missing_values={"age": ["999"]}, **SETTINGS[key])
        return results[key]

    return fit


@pytest.fixture(params=SETTINGS)
def any_result(request, fitted):
    return fitted(request.param)


@pytest.fixture(params=[key for key, settings in SETTINGS.items() if "method" not in settings])
def kmeans_result(request, fitted):
    return fitted(request.param)


@pytest.fixture(scope="session", params=DATABASES)
def database(request):
    with DATABASES[request.param]() as opened:
        yield opened
