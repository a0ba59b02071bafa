"""`--details` and `cluster(details=True)` against independent answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kmeans_core
from kmeans_core.run.findings import Findings


@pytest.fixture
def file(tmp_path):
    random, group = np.random.default_rng(0), np.arange(240) % 3
    frame = pd.DataFrame(random.normal(size=(240, 4)), columns=["a", "b", "age", "other"])
    frame = frame.assign(a=frame.a + 9 * group, b=frame.b + 9 * (group == 1))
    frame = frame.assign(age=frame.age + group / 2, w=1.5 + group)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_the_command_and_python_give_the_same_right_details(cli, file):
    options = "-k", 3, "--columns", "a", "b", "--row-weight", "w", "--json"
    record = cli("cluster", file, *options, "--details").json
    result = kmeans_core.cluster(file, 3, columns=["a", "b"], row_weight="w", details=True)
    assert result.details["tests"] == record["tests"] and set(record["tests"]) == {"age", "other"}
    frame, stabilities = pd.read_csv(file), Findings(result).stability().per_cluster
    parts = [frame[result.labels == cluster] for cluster in range(3)]
    for cluster, part in enumerate(parts):
        within = part.w.iloc[0] * len(part) * result.points[part.index].var(axis=0).sum()
        expected = {"stability": stabilities[cluster], "within": pytest.approx(within)}
        assert result.details["clusters"][cluster] == expected
        assert {key: record["clusters"][cluster][key] for key in expected} == expected
    p = stats.f_oneway(*(part.age for part in parts), equal_var=False).pvalue
    assert record["tests"]["age"] == pytest.approx({"p": p, "p_corrected": 2 * p}, abs=0, rel=1e-6)
    assert "tests" not in cli("cluster", file, *options).json


def test_details_without_json_are_refused(cli, file):
    finished = cli("cluster", file, "--details")
    assert finished.status and "--json" in finished.err


def test_the_items_of_a_scale_get_no_p_value(cli, shared_data):
    scales = "--add", "Agree=mean(7-A1, A2, A3, A4, A5)", "--add", "Open=mean(O1, 7-O2, O3, O4)"
    options = "--columns", "Agree", "Open", "-k", 3, "--json", "--details"
    tests = cli("cluster", shared_data / "published/bfi.csv", *scales, *options).json["tests"]
    assert {"age", "C1", "O5"} <= set(tests) and not {"A1", "A5", "O2"} & set(tests)
