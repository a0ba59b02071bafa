from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet as pq
import pyreadstat
import pytest

from kmeans_core import UserError, cluster
from kmeans_core.store.apply import FAR_NOTE, apply_to_file
from kmeans_core.store.export.write import export
from kmeans_core.store.model_file import SavedModel, load_model, save_model
from kmeans_core.store.project import Project, save_project
from kmeans_core.tables import read
from kmeans_core.tables.formats.text import delimited
from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.options import ReadOptions


@pytest.fixture
def apply(tmp_path, write_rows, read_rows):
    """Applies a result or a saved model to rows, and gives the summary and the rows written."""

    def applied(model, rows, separator=",", **options):
        saved = model if isinstance(model, SavedModel) else SavedModel.of(model)
        source = write_rows(tmp_path / "new.csv", rows, separator)
        summary = apply_to_file(saved, source, tmp_path / "out.csv", ReadOptions(**options))
        return summary, read_rows(tmp_path / "out.csv", separator)

    return applied


@pytest.fixture
def fit(tmp_path, write_rows):
    def result(rows, separator=",", **settings):
        source = write_rows(tmp_path / "old.csv", rows, separator)
        return cluster(source, 2, columns=list(rows[0]), **{"log": [], **settings})

    return result


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(read, "BATCH_BYTES", 1)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 14)


def labels(rows):
    return [int(row["cluster"] or 0) - 1 for row in rows]


def notice(summary, name):
    return next(found.text for found in summary.notices if found.name == name)


def column(name, *values):
    return [{name: value, "other": place} for place, value in enumerate(values)]


def test_shuffled_fitted_rows_get_their_labels_again(
    any_result, table, members, read_rows, apply, tmp_path
):
    paths = [tmp_path / "work.kmeans"]
    save_project(Project(table, any_result.recipe, any_result), paths[0])
    recipe = any_result.recipe
    if recipe.method != "spectral" and recipe.distance != "decorrelated":  # see test_model_file.py
        save_model(any_result, tmp_path / "rules.kmodel")
        paths.append(tmp_path / "rules.kmodel")
    rows, order = read_rows(members), np.random.default_rng(1).permutation(600)
    for path in paths:
        summary, written = apply(load_model(path), [rows[row] for row in order])
        assert labels(written) == any_result.labels[order].tolist()
        assert summary.sizes == summary.old_sizes == any_result.sizes
        assert (summary.rows, summary.unplaced) == (600, 600 - any_result.rows_used)
        assert summary.far <= 6


@pytest.mark.parametrize("key", ["kmeans", "filled", "codes"])
def test_one_row_at_a_time_gets_the_same_label(key, fitted, members, read_rows, apply):
    rows, saved = read_rows(members), SavedModel.of(fitted(key))
    for row in (0, 1, 3, 5, 7, 11, 13, 20):
        written = apply(saved, [rows[row]])[1]
        assert labels(written) == [fitted(key).labels[row]]
        assert "not seen" not in written[0]["cluster_note"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_many_batches_add_up(
    suffix, fitted, members, read_rows, write_rows, tmp_path, small_batches
):
    result, rows = fitted("kmeans"), read_rows(members) * 10
    rows[-1] = rows[-1] | {"spend": "lots"}
    source, target = write_rows(tmp_path / "new.csv", rows), tmp_path / f"out{suffix}"
    assert len(list(read.read_batches(FileInput(source)))) > 5
    summary = apply_to_file(SavedModel.of(result), source, target)
    written = read_rows(target) if suffix == ".csv" else pq.read_table(target).to_pylist()
    wanted = np.tile(result.labels, 10).tolist()
    assert labels(written) == wanted
    assert [row["member"] for row in written] == [row["member"] for row in rows]
    assert (summary.unplaced, *summary.sizes) == tuple(np.bincount(np.add(wanted, 1)))
    assert '"lots" in row 6,000' in notice(summary, "stray-cells")


@pytest.mark.parametrize(
    ("fitted_cells", "early", "late"),
    [
        (["1,5", "2,5", "1.200,5", "1.300,5"], "1,250", "1,250"),  # the fit settles the doubt
        (["1,5", "2,5", "1.200,5", "1.300,5"], "1", "1,250"),  # which only the last rows raise
        (["1.5", "2.5", "1,200.5", "1,300.5"], "1,250", "1,25"),  # the file's last rows settle it
    ],
)
def test_a_doubt_is_settled_for_the_whole_file(
    fitted_cells, early, late, fit, write_rows, tmp_path, small_batches
):
    result = fit([{"x": cell, "fee": 5} for cell in [*fitted_cells[:2], *fitted_cells]], "\t")
    source = write_rows(tmp_path / "new.csv", column("x", *[early] * 5000, *[late] * 50), "\t")
    assert len(list(read.read_batches(FileInput(source)))) > 2
    assert apply_to_file(SavedModel.of(result), source, tmp_path / "out.csv").sizes == (5050, 0)


def test_typed_columns_are_read_as_the_text_was(kmeans_result, members, tmp_path):
    pq.write_table(pyarrow.csv.read_csv(members), tmp_path / "new.parquet")
    apply_to_file(SavedModel.of(kmeans_result), tmp_path / "new.parquet", tmp_path / "out.parquet")
    written = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert labels(written) == kmeans_result.labels.tolist()


def test_the_case_of_a_new_file(cases, read_rows, tmp_path):
    result = cluster(
        cases / "apply_train.csv", 2, columns=["age", "spend", "colour"], missing="skip"
    )
    summary = apply_to_file(SavedModel.of(result), cases / "apply_new.csv", tmp_path / "out.csv")
    p, q, r, s = read_rows(tmp_path / "out.csv", ";")
    assert labels([p, q, r, s]) == [result.labels[-1], result.labels[-1], -1, result.labels[0]]
    assert (p["spend"], p["cluster_note"], r["cluster_note"]) == ("88,5", "", "Left out: no spend")
    assert "amber" in q["cluster_note"] and "amber" in notice(summary, "assumed")
    assert (summary.sizes, summary.old_sizes, summary.unplaced) == ((1, 2), (3, 2), 1)


def test_a_constant_column_has_no_influence_on_new_rows(cases, apply):
    result = cluster(cases / "constant_column.csv", 2, columns=["flat", "tiny"])
    rows = [{"flat": flat, "tiny": tiny} for tiny in (2e-12, 21e-12) for flat in (0.1, 1e9, "")]
    written = apply(result, rows)[1]
    assert labels(written) == [1, 1, 1, 0, 0, 0]
    assert len({row["cluster_distance"] for row in written[:3]}) == 1


def test_names_forgive_case_and_spaces_and_stay_as_written(fit, apply):
    result = fit([{"Last Gift": gift} for gift in (1, 2, 3, 50, 51)])
    written = apply(result, column(" lastGIFT", 2, 49))[1]
    assert labels(written) == [0, 1]
    assert next(iter(written[0])) == " lastGIFT"


def test_missing_and_doubtful_columns_are_named(fit, apply, tmp_path):
    result = fit([{"age": x, "Age": -x, "spend": x * x} for x in (1, 2, 3, 50, 51)])
    with pytest.raises(UserError, match=r"lacks the columns Age and spend, "):
        apply(result, column("age", 1, 2))
    with pytest.raises(UserError, match="Is spent the same as spend"):
        apply(result, [{"age": 1, "Age": 2, "spent": 3}])
    with pytest.raises(UserError, match="SPEND and Spend, and each could be"):
        apply(result, [{"age": 1, "Age": 2, "SPEND": 3, "Spend": 4}])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "old.csv"]


def test_rows_that_cannot_be_placed_get_a_reason(fit, apply):
    result = fit([{"x": x, "y": x} for x in (1, 2, 3, 50, 51)], log=["x"], missing="skip")
    pairs = [(0, 1), (-3, 1), ("few", 1), (2, 1e300), (2, "inf"), (2, 1e60), (2, 2)]
    summary, written = apply(result, [{"x": x, "y": y} for x, y in pairs])
    assert [row["cluster_note"].removeprefix("Left out: ") for row in written] == [
        *["x is too low for log(x)"] * 2,
        *["no x", "y is too large to measure", "no y", FAR_NOTE, ""],
    ]
    assert [label >= 0 for label in labels(written)] == [False] * 5 + [True] * 2
    assert notice(summary, "unplaced").startswith("No cluster for 5 rows: x is too low")


def test_a_file_with_no_usable_row_is_still_written(any_result, members, read_rows, apply):
    row = dict.fromkeys(read_rows(members)[0], "") | {"member": "M1"}
    summary, written = apply(any_result, [row, row], header_row=1, keep_all=True)
    assert summary.unplaced == 2
    assert all(row["cluster_note"] for row in written)


@pytest.mark.parametrize("key", ["kmeans", "mixture", "spectral"])
def test_far_rows_are_counted_and_noted(key, fitted, members, read_rows, apply):
    rows = read_rows(members)[:3]
    summary, written = apply(fitted(key), [*rows, rows[0] | {"age": 400}])
    assert summary.far == 1
    assert [row["cluster_note"] for row in written] == ["", "", "", FAR_NOTE]


def test_dates_that_read_two_ways_are_read_as_in_the_fit(fit, apply):
    days = ["15/01/2024", "20/01/2024", "25/01/2024", "15/12/2024", "20/12/2024"]
    result = fit([{"seen": day, "fee": 5} for day in days])
    rows = column("seen", "01/12/2024", "12/01/2024")
    assert labels(apply(result, rows)[1]) == [1, 0]
    assert labels(apply(result, rows, day_first=False)[1]) == [0, 1]


def test_numbers_that_read_two_ways_are_read_as_in_the_fit(fit, apply):
    result = fit([{"x": x, "fee": 5} for x in ("1,5", "1,6", "1,7", "1.200,5", "1.300,5")], "\t")
    assert labels(apply(result, column("x", "1,250", "1.250"), ";")[1]) == [0, 1]
    saved = SavedModel.of(result)
    source = result.table.input.path
    source.write_text("x\tother\n1,250\t1\n1,350\t2\n")
    assert apply_to_file(saved, source, source.with_name("out.csv")).sizes == (2, 0)


SIZES = [20, 22, 24, 26, 28, 30, 32, 60, 62, 64, 66, 68]
WRITERS = {
    "%": lambda x: f"{x}%",
    "‰": lambda x: f"{10 * x}‰",
    "bare": str,
    "fraction": lambda x: x / 100,
    "hundreds": lambda x: 100 * x,
    "$": lambda x: f"${x}",
    "USD": lambda x: f"{x} USD",
    "€": lambda x: f"€{x}",
    "kg": lambda x: f"{x} kg",
    "lbs": lambda x: f"{x * 2.20462:.2f} lbs",
    "m": lambda x: f"{x} m",
    "cm": lambda x: f"{100 * x} cm",
    "°C": lambda x: f"{x} °C",
    "°F": lambda x: f"{x * 1.8 + 32:.1f} °F",
    "min": lambda x: f"{x} min",
    "duration": lambda x: f"{x // 60}:{x % 60:02}:00",
    "days": lambda x: x / 1440,
}


def in_unit(unit, sizes=SIZES):
    return [{"x": WRITERS[unit](size), "fee": 5} for size in sizes]


@pytest.mark.parametrize(
    ("one", "other", "is_converted"),
    [
        *[("%", "bare", False), ("$", "bare", False), ("$", "USD", False)],
        *[("%", "fraction", True), ("%", "‰", True), ("kg", "lbs", True), ("m", "cm", True)],
        *[("°C", "°F", True), ("duration", "min", True), ("duration", "days", True)],
    ],
)
def test_a_known_unit_is_converted_either_way(one, other, is_converted, fit, apply):
    for old, new in ((one, other), (other, one)):
        result = fit(in_unit(old))
        summary, written = apply(result, in_unit(new))
        distances = [float(row["cluster_distance"]) for row in written]
        assert labels(written) == result.labels.tolist()
        assert distances == pytest.approx(result.distances, abs=1e-3)
        assert [found.name for found in summary.notices] == ["other-unit"] * is_converted


@pytest.mark.parametrize(
    ("old", "new", "sizes", "words"),
    [
        ("$", "€", SIZES, r"was in \$ in the fit and is in € here, and the app knows no rate"),
        ("kg", "cm", SIZES, "knows no rate"),
        ("%", "hundreds", SIZES, "Write them as in 39%"),
        ("%", "fraction", [20, 60], "in % in the fit and is without a unit here"),
        ("bare", "%", [20, 60], "Write them as plain numbers"),
        ("duration", "bare", [20, 60], "Write them as in 1:07:45"),
    ],
)
def test_a_unit_that_is_not_known_is_refused(old, new, sizes, words, fit, apply, tmp_path):
    with pytest.raises(UserError, match=words):
        apply(fit(in_unit(old)), in_unit(new, sizes))
    assert not (tmp_path / "out.csv").exists()


def test_a_percentage_is_the_same_in_a_csv_and_a_workbook(cases, read_rows, tmp_path):
    files = [cases / "reading" / f"percent.{ending}" for ending in ("csv", "xlsx")]
    for old, new in (files, files[::-1]):
        result = cluster(old, 3)
        apply_to_file(SavedModel.of(result), new, tmp_path / "out.csv")
        assert labels(read_rows(tmp_path / "out.csv")) == result.labels.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["5K", "9K", "1.5M", "2.5M"],
        ["50.00 CR", "40.00 CR", "45.00 DR", "50.00 DR"],
        ["79.9 p", "80.1", "12.5", "11.0 e"],
        ["2,500-", "3,000", "240,000", "250,000+"],
        ["5:06", "5:20", "4:10", "6:45", "42:30", "43:00", "44:10", "45:59"],
    ],
    ids=lambda cells: cells[0],
)
def test_one_row_is_read_in_the_notation_of_the_fit(cells, fit, apply):
    result = fit([{"x": cell, "fee": 5} for cell in cells * 4])
    assert result.table.column("x").kind == "number"
    for row, cell in enumerate(cells):
        (written,) = apply(result, column("x", cell))[1]
        assert labels([written]) == [result.labels[row]]
        assert float(written["cluster_distance"]) == pytest.approx(result.distances[row], rel=1e-4)


def test_a_version_1_model_that_counted_in_millions_goes_on_doing_so(fit, apply):
    result = fit(in_unit("bare"))
    saved = SavedModel.of(result)
    old = replace(saved, columns=(replace(saved.columns[0], unit="million", typical=None),))
    written = apply(old, column("x", *(f"{size} million" for size in SIZES)))[1]
    assert labels(written) == result.labels.tolist()


def test_a_version_1_model_of_fractions_reads_percentages(fit, apply):
    result = fit(in_unit("fraction"))
    saved = SavedModel.of(result)
    old = replace(saved, columns=(replace(saved.columns[0], typical=None),))
    assert labels(apply(old, in_unit("%"))[1]) == result.labels.tolist()


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_model_applies_to_its_own_export(ending, fit, read_rows, tmp_path):
    rows = [
        {"+/- days": x, "=grade": "-A" if x < 40 else "@B", "share": f"{x}%", "loss": f"-{x}K"}
        for x in SIZES
    ]
    result = fit(rows)
    export(result, tmp_path / f"own.{ending}")
    apply_to_file(SavedModel.of(result), tmp_path / f"own.{ending}", tmp_path / "out.csv")
    written = read_rows(tmp_path / "out.csv")
    assert [int(row["cluster_2"]) - 1 for row in written] == result.labels.tolist()
    assert not any(row["cluster_2_note"] for row in written)


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_a_model_knows_the_names_that_its_export_changed(ending, fit, read_rows, tmp_path):
    result = fit([{"Income (k€)": x, "2024 visits": x % 7} for x in SIZES])
    export(result, tmp_path / f"own.{ending}")
    apply_to_file(SavedModel.of(result), tmp_path / f"own.{ending}", tmp_path / "out.csv")
    written = read_rows(tmp_path / "out.csv")
    assert [int(row["cluster_2"]) - 1 for row in written] == result.labels.tolist()


def test_one_value_and_some_gaps_cost_no_row_in_the_fit_or_after(fit, apply):
    rows = [{"x": x, "fee": "" if x % 3 == 0 else 5} for x in SIZES]
    result = fit(rows, missing="skip")
    assert result.rows_used == len(rows)
    assert labels(apply(result, rows)[1]) == result.labels.tolist()


def test_the_source_is_replaced_only_when_asked(fit, read_rows):
    result = fit([{"x": x, "cluster": "old"} for x in (1, 2, 3, 50, 51)])
    saved, source = SavedModel.of(result), result.table.input.path
    before = source.read_bytes()
    with pytest.raises(UserError, match="came from"):
        apply_to_file(saved, source, source)
    assert source.read_bytes() == before
    apply_to_file(saved, source, source, overwrite_source=True)
    assert [(row["cluster"], row["cluster_2"]) for row in read_rows(source)][2:4] == [
        ("old", "1"),
        ("old", "2"),
    ]


def test_a_fit_on_a_sample_labels_the_whole_file(members, read_rows, tmp_path):
    options = ReadOptions(sample=100)
    result = cluster(members, 3, reading=options, columns=["balance", "visits"])
    summary = apply_to_file(SavedModel.of(result), members, tmp_path / "out.csv", options)
    written = {row["member"]: row for row in read_rows(tmp_path / "out.csv")}
    sampled = result.table.column("member").texts(range(100))
    assert (summary.rows, sum(summary.old_sizes)) == (600, 100)
    assert labels(written[member] for member in sampled) == result.labels.tolist()


@pytest.mark.parametrize(
    ("fitted_cells", "new_cells"),
    [
        (["Yes", "No"], ["TRUE", "FALSE"]),
        (["İzmir", "İzmir", "Izmir", "Bursa"], ["İzmir", "Izmir", "İzmir", "bursa"]),
        (["Y", "N"], ["1", "0"]),
        (["Y", "N"], ["1.0000", "0.0000"]),
        (["00731", "04410"], ["731", "4410"]),
        (["731", "4410", "X", "Z"], ["00731", "04410", "X", "Z"]),
        (["North.", "South"], ["north", "South."]),
    ],
)
def test_a_category_may_be_spelled_another_way(fit, apply, fitted_cells, new_cells):
    result = fit([{"kind": cell} for cell in fitted_cells * 6])
    _, rows = apply(result, [{"kind": cell, "n": 1} for cell in new_cells * 6])
    assert labels(rows) == result.labels.tolist()
    assert not any(row["cluster_note"] for row in rows)


def test_a_bound_is_read_as_it_was_in_the_fit(fit, apply):
    result = fit([{"crp": cell} for cell in ["<5", "6", "40", "41"] * 3])
    assert labels(apply(result, [{"crp": "<5", "n": 1}])[1]) == [result.labels[0]]


def test_a_model_of_an_spss_file_knows_its_codes(tmp_path, read_rows):
    data = pd.DataFrame({"region": [1, 2, 3] * 6})
    regions = {"region": {1: "North", 2: "South", 3: "West"}}
    pyreadstat.write_sav(data, tmp_path / "a.sav", variable_value_labels=regions)
    result = cluster(tmp_path / "a.sav", 3, columns="region")
    save_model(result, tmp_path / "a.kmodel")
    data.assign(n=1).to_csv(tmp_path / "codes.csv", index=False)
    apply_to_file(load_model(tmp_path / "a.kmodel"), tmp_path / "codes.csv", tmp_path / "out.csv")
    assert labels(read_rows(tmp_path / "out.csv")) == result.labels.tolist()


STEPS = ["Never", "Rarely", "Sometimes", "Often"]


def test_ordered_ratings_are_read_in_their_order(fit, apply, tmp_path):
    result = fit([{"how": step} for step in STEPS * 6], orders={"how": STEPS})
    save_model(result, tmp_path / "a.kmodel")
    saved = load_model(tmp_path / "a.kmodel")
    written = apply(saved, column("how", "often.", " NEVER", "Always"))[1]
    assert labels(written) == [result.labels[3], result.labels[0], -1]
    with pytest.raises(
        UserError, match='No cell of how could be read as in the fit, starting with "1"'
    ):
        apply(saved, column("how", *[1, 2, 3, 4] * 3))


def test_ordered_ratings_of_an_spss_file_are_known_by_their_codes(tmp_path, apply):
    data, codes = (
        pd.DataFrame({"how": [40, 30, 20, 10] * 6}),
        dict(zip([40, 30, 20, 10], STEPS, strict=True)),
    )
    pyreadstat.write_sav(data, tmp_path / "a.sav", variable_value_labels={"how": codes})
    result = cluster(tmp_path / "a.sav", 2, columns="how", orders={"how": STEPS})
    save_model(result, tmp_path / "a.kmodel")
    for cells in (STEPS, list(codes), [f"{code}.00" for code in codes]):
        written = apply(load_model(tmp_path / "a.kmodel"), column("how", *cells))[1]
        assert labels(written) == result.labels[:4].tolist()


def test_a_column_in_other_units_is_named(fit, apply):
    rows = [{"age": 20 + n % 40, "pay": 100 + n % 17} for n in range(50)]
    summary, _ = apply(fit(rows), [row | {"pay": 100 * row["pay"]} for row in rows])
    (notice,) = summary.notices
    assert notice.name == "many-far" and " pay" in notice.text
