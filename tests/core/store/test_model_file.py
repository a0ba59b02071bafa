import json
import re
from dataclasses import replace

import numpy as np
import pytest

from kmeans_core import UserError, cluster
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.store.privacy.masked_levels import names_without


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rules.kmodel"


def test_it_holds_the_names_on_screen(fitted, path):
    result = fitted("kmeans").renamed({0: "Stammgäste"})
    save_model(result, path)
    assert load_model(path).model.names == result.names


def test_it_names_no_row_file_unused_column_or_rare_value(members, path):
    result = cluster(members, 3, columns=["balance", "plan"], excluded_rows=(487,))
    save_model(result, path)
    text = path.read_text(encoding="utf-8").replace('"joined": []', "")  # a key, not the column
    for secret in ("M0", "members", "spend", "joined", "founder", "staff"):
        assert secret not in text
    assert not re.search(r"(?<![\d.])487(?![\d.])", text)
    assert "basic" in text


@pytest.mark.parametrize("key", ["range", "mixture"])
def test_range_scaling_does_not_show_the_smallest_value(fitted, path, key):
    result = fitted(key)
    save_model(result, path)
    ages = result.table.column("age").numbers[result.prepared.rows]
    assert result.model.preparation.steps[0].center == np.nanmin(ages)
    assert json.loads(path.read_bytes())["columns"][0]["center"] == pytest.approx(
        np.nanmean(ages), rel=0.01
    )


def test_a_value_without_a_name_is_flagged(fitted, members, read_rows, path, tmp_path):
    save_model(fitted("kmeans"), path)
    apply_to_file(load_model(path), members, tmp_path / "out.csv")
    notes = [row["cluster_note"] for row in read_rows(tmp_path / "out.csv")[10:14]]
    rare = "This plan was rare or not seen in the fit"
    assert notes == ["", rare, rare, "Placed without plan"]


def test_a_cluster_of_a_few_rows_is_refused_with_a_fix(write_rows, path, tmp_path):
    rows = [{"dose": dose} for dose in [*range(20), *range(100, 120), 5000]]
    result = cluster(write_rows(tmp_path / "doses.csv", rows), 3, columns=["dose"], log=[])
    with pytest.raises(UserError, match="Cluster 3 has fewer than 5 rows") as refusal:
        save_model(result, path)
    assert not path.exists()
    assert refusal.value.fixes[0].changes == {"excluded_rows": (40,)}


def wards(write_rows, tmp_path, wards):
    random = np.random.default_rng(0)
    rows = [
        {"pulse": random.normal(60 + 40 * (row % 2), 3), "ward": ward}
        for row, ward in enumerate(wards)
    ]
    return write_rows(tmp_path / "wards.csv", rows)


def test_a_lone_rare_value_is_withheld_from_levels_and_names(write_rows, read_rows, path, tmp_path):
    source = wards(write_rows, tmp_path, ["north"] * 8 + ["isolation"] * 4 + ["north"] * 8)
    result = cluster(source, 2, columns=["pulse", "ward"], weights={"ward": 0.1})
    names = ("High pulse, ward: isolation", "Low pulse")
    result = replace(result, model=replace(result.model, names=names))
    save_model(result, path)
    assert "isolation" not in path.read_text()
    assert load_model(path).model.names == ("Low pulse", "High pulse")
    apply_to_file(load_model(path), source, tmp_path / "out.csv")
    distances = [float(row["cluster_distance"]) for row in read_rows(tmp_path / "out.csv")]
    assert distances == pytest.approx(result.distances, rel=1e-5)


def test_an_automatic_name_with_a_rare_value_gives_way_to_a_number(write_rows, tmp_path):
    rows = [{"pulse": 60 + n % 7, "age": 30 + n % 5, "ward": "north"} for n in range(30)]
    rows += [{"pulse": 150 + n % 7, "age": 32, "ward": "isolation" * (n < 9)} for n in range(15)]
    source = write_rows(tmp_path / "wards.csv", rows)
    result = cluster(source, 2, columns=["pulse", "age", "ward"], log=[], weights={"pulse": 5})
    assert "isolation" in result.names[1]
    withheld = {"ward": {"isolation"}}
    assert names_without(result.renamed({0: "Calm"}), withheld) == ("Calm", "Cluster 2")
    older = replace(result, model=replace(result.model, names=("Low pulse", "High pulse")))
    assert names_without(older, withheld) == ("Low pulse", "High pulse")


def test_an_order_names_a_rare_step_only_on_a_usual_scale(write_rows, path, tmp_path):
    def save(steps):
        cells = [*steps[:2] * 20, steps[2], "Refused in hospital"]
        marks = {"ward": cells[-1]}
        source = wards(write_rows, tmp_path, cells)
        columns = ["pulse", "ward"]
        result = cluster(source, 2, columns=columns, orders={"ward": steps}, missing_values=marks)
        save_model(result, path)

    save(["Never", "Sometimes", "Always"])
    assert "Always" in path.read_text() and "hospital" not in path.read_text()
    with pytest.raises(UserError, match=r"name values of ward .*isolation"):
        save(["day", "night", "isolation"])


def test_rare_values_that_the_model_tells_apart_are_refused(write_rows, path, tmp_path):
    source = wards(write_rows, tmp_path, ["north", "south"] * 20 + ["burns", "isolation"])
    with pytest.raises(UserError, match=r"name values of ward .*burns and isolation"):
        save_model(cluster(source, 2, columns=["pulse", "ward"]), path)


@pytest.mark.parametrize("settings", [{"distance": "decorrelated"}, {"method": "bayesian"}])
def test_covariances_that_would_show_one_row_are_refused(write_rows, path, tmp_path, settings):
    source = wards(write_rows, tmp_path, ["north", "north", "south", "south"] * 50 + ["burns"])
    with pytest.raises(UserError, match="A value of ward is held by only 1 row"):
        save_model(cluster(source, 1, columns=["pulse", "ward"], **settings), path)


def test_a_gap_in_a_category_is_no_rare_value(write_rows, path, tmp_path):
    source = wards(write_rows, tmp_path, ["north", "north", "south", "south"] * 50 + [""])
    save_model(cluster(source, 2, columns=["pulse", "ward"], distance="adapted"), path)
    assert "north" in path.read_text(encoding="utf-8")


def test_a_spectral_model_is_refused_with_the_reason(fitted, path):
    with pytest.raises(UserError, match="rows of your table"):
        save_model(fitted("spectral"), path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record.update(version=99), "newer version"),
        (lambda record: record.update(format="other"), "not a K-Means Studio model"),
        (lambda record: record.update(method="other"), "damaged"),
        (lambda record: record.update(clusters=[]), "damaged"),
        (lambda record: record["clusters"][0]["center"].pop(), "damaged"),
        (lambda record: record["columns"][0].update(center=None), "damaged"),
        (lambda record: record["columns"][0].update(form="cube"), "damaged"),
        (lambda record: record["columns"][3].update(fill="other"), "damaged"),
        (lambda record: record["columns"][3]["levels"].pop(), "damaged"),
    ],
)
def test_a_changed_file_gets_a_clear_message(fitted, path, change, message):
    save_model(fitted("kmeans"), path)
    record = json.loads(path.read_bytes())
    change(record)
    path.write_text(json.dumps(record))
    with pytest.raises(UserError, match=message):
        load_model(path)


def test_a_cut_file_and_a_table_are_no_model(fitted, members, path):
    save_model(fitted("kmeans"), path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UserError, match="damaged"):
        load_model(path)
    with pytest.raises(UserError, match="not a K-Means Studio model"):
        load_model(members)


def test_the_median_of_a_few_values_is_not_given_away(tmp_path, write_rows):
    rows = [{"age": 20 + n, "load": 51_234 + n if n < 3 else ""} for n in range(40)]
    settings = {"columns": ["age", "load"], "missing": "fill", "weights": {"load": 0.001}}
    result = cluster(write_rows(tmp_path / "a.csv", rows), 2, **settings)
    with pytest.raises(UserError, match="load is known in only 3 rows"):
        save_model(result, tmp_path / "a.kmodel")


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda record: record["columns"][0].update(center="12"), r'"age".*`float`.*center'),
        (lambda record: record["columns"][0].update(missing_values="999"), "missing_values"),
        (lambda record: record["clusters"][1].update(size=[]), r"clusters\[1\].size"),
        (lambda record: record.update(label_column=7), "label_column"),
        (lambda record: record.update(method="magic"), "magic"),
    ],
)
def test_a_wrong_type_is_named(fitted, path, change, place):
    save_model(fitted("kmeans"), path)
    record = json.loads(path.read_bytes())
    change(record)
    path.write_text(json.dumps(record))
    with pytest.raises(UserError, match=f"damaged.*{place}"):
        load_model(path)


def test_a_fault_of_our_own_is_not_called_damage(fitted, path, monkeypatch):
    save_model(fitted("kmeans"), path)
    monkeypatch.setattr("kmeans_core.store.records.model.Preparation", None)
    with pytest.raises(TypeError):
        load_model(path)
