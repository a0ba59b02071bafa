"""Shape steps in exports, projects, models, apply and SQL."""

import numpy as np
import pandas as pd
import pytest
import sqlglot

from kmeans_core import cluster
from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.present.command_line import command_for
from kmeans_core.present.report.methods import about_data
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.export.write import export
from kmeans_core.store.model_file import SavedModel, load_model, save_model
from kmeans_core.store.project import Project, load_project, save_project
from kmeans_core.store.sql.scoring import scoring_sql
from kmeans_core.tables import read, reader
from kmeans_core.tables.options import ReadOptions
from tests.random_formulas import Formulas, as_typed, order_lines
from tests.shells import words_of

TYPES = {"Customer": "int", "Order": "text", "Day": "timestamp", "Qty": "int"}
TYPES |= {"Unit price": "double", "Town": "text", "Sex": "text"}
RFM = (
    Aggregate("Recency", "days_since(Day)"),
    Aggregate("Orders", "distinct(Order)"),
    Aggregate("Spend", "sum(Amount)"),
    Aggregate("Last", "max(Day)"),
    Aggregate("Sex", "only(Sex)"),
)
LINES = (Filter("Qty > 0 and Town <> 'écully'"), Compute("Amount", "Qty * [Unit price]"))
PLANS = {
    "rows": (
        (*LINES, Compute("Age", "days_since(Day)"), Compute("z", "zscore(Amount, Town, Sex)")),
        ["Age", "z", "Qty"],
    ),
    "filter": (LINES[:1], ["Qty", "Unit price"]),
    "customers": (
        (
            *LINES,
            Summarise("Customer", RFM),
            Filter("Orders > 1"),
            Compute("z", "zscore(Spend, Sex)"),
        ),
        ["Recency", "z", "Last", "Sex"],
    ),
    "twice": (
        (
            Compute("Key", "Order & '/' & Sex"),
            Summarise(
                "Key", (Aggregate("Who", "only(Customer)"), Aggregate("n", "sum(days_since(Day))"))
            ),
            Summarise("Who", (Aggregate("Basket", "mean(n)"), Aggregate("Orders", "count()"))),
        ),
        ["Basket", "Orders"],
    ),
}


def written(frame, path):
    as_typed(frame).to_csv(path, index=False)
    return path


def cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    frame = order_lines(5, rows=500, customers=90)
    return frame, written(frame, tmp_path_factory.mktemp("shaped") / "lines.csv")


@pytest.fixture(scope="module", params=PLANS)
def result(request, lines):
    steps, columns = PLANS[request.param]
    return cluster(lines[1], 3, steps=steps, columns=columns, log=[])


@pytest.fixture
def small_batches(monkeypatch):
    """The reader hands on each 200 rows by themselves."""
    whole = read.ReadPass.batches

    def batches(self, least_bytes):
        for grid in whole(self, least_bytes):
            yield from (grid.slice(start, 200) for start in range(0, grid.num_rows, 200))

    monkeypatch.setattr(read.ReadPass, "batches", batches)


def in_database(database, frame, saved):
    typed = as_typed(frame).assign(Day=frame.Day.dt.strftime("%Y-%m-%d %H:%M:%S")).astype(object)
    rows = typed.where(typed.notna(), None).to_numpy().tolist()
    types = TYPES | ({"Day": "timestampntz"} if database.dialect == "spark" else {})
    sql = scoring_sql(saved, "lines", database.dialect)
    return pd.DataFrame(database.answer("lines", types, rows, sql))


@pytest.mark.parametrize("label_source", [False, True])
def test_apply_in_batches_writes_what_export_writes(
    result, lines, tmp_path, small_batches, label_source
):
    save_model(result, tmp_path / "m.kmodel")
    export(result, tmp_path / "own.csv", label_source=label_source)
    model = load_model(tmp_path / "m.kmodel")
    apply_to_file(model, lines[1], tmp_path / "new.csv", label_source=label_source)
    own, new = cells(tmp_path / "own.csv"), cells(tmp_path / "new.csv")
    pd.testing.assert_frame_equal(own, new.replace("Far from every centre", ""))
    assert len(own) == (500 if label_source else result.table.n_rows)


def test_source_rows_get_their_cluster_or_the_reason_for_none(lines, tmp_path):
    frame, path = lines
    result = cluster(path, 3, steps=PLANS["customers"][0], columns=["Recency", "Spend"], log=[])
    export(result, tmp_path / "out.csv", label_source=True)
    out = cells(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(out[frame.columns], cells(path))
    passes = (frame.Qty > 0) & (frame.Town != "Écully")
    label_of = dict(zip(result.table.column("Customer").numbers, result.labels + 1, strict=True))
    expected = frame.Customer.map(label_of).where(passes).replace(0, np.nan)
    assert np.array_equal(pd.to_numeric(out.cluster), expected, equal_nan=True)
    assert set(out.cluster_note[passes & frame.Customer.isna()]) == {"Left out: no Customer"}
    assert set(out.cluster_note[~passes]) == {
        "Left out: does not meet “Qty is above 0 and Town is not écully”"
    }


def test_a_project_and_the_copied_command_give_the_same_labels(result, cli, tmp_path):
    path = tmp_path / "work.kmeans"
    save_project(Project(result.source, result.recipe, result), path)
    assert np.array_equal(load_project(path).result.labels, result.labels)
    done = cli(*words_of(command_for(result))[1:], "--save", path, "-o", tmp_path / "o.csv")
    assert done.status == 0, done.err
    assert np.array_equal(load_project(path).result.labels, result.labels)
    assert "Before clustering" in " ".join(about_data(result))
    assert ("counted to 2024-09" in " ".join(about_data(result))) == bool(
        result.working.shaping.periods
    )


def test_a_database_gives_the_same_labels(result, lines, database):
    found = in_database(database, lines[0], SavedModel.of(result))
    assert list(found)[:-3] == [column.name for column in result.table.columns]
    keys = [c.name for c in result.table.columns if c.kind == "number"]
    ours = pd.DataFrame({name: result.table.column(name).numbers for name in keys})
    ours["cluster"] = np.where(result.labels < 0, np.nan, result.labels + 1)
    ours, found = (f[[*ours]].astype(float).round(8).sort_values([*ours]) for f in (ours, found))
    np.testing.assert_allclose(found, ours, atol=2e-8)


def test_a_database_gives_random_formulas_the_same_values(lines, database):
    frame, path = lines
    random = Formulas(frame, 0)
    numbers = {f"n{i}": random.number(2) for i in range(8)}
    numbers |= {f"t{i}": random.test(i % 2) for i in range(8)}
    steps = [Compute(name, text) for name, (text, _) in numbers.items()]
    result = cluster(path, 2, steps=steps, columns="Qty", log=[])
    found = in_database(database, frame, SavedModel.of(result))
    for name, (text, _) in numbers.items():
        ours, theirs = result.table.column(name).numbers, found[name].astype(float)
        np.testing.assert_allclose(np.sort(theirs), np.sort(ours), 1e-9, 1e-9, err_msg=text)


def test_the_query_can_be_read_back_in_every_dialect(lines):
    steps, columns = PLANS["customers"]
    saved = SavedModel.of(cluster(lines[1], 2, steps=steps, columns=columns, log=[]))
    for dialect in DIALECTS:
        query = sqlglot.parse_one(scoring_sql(saved, "lines", dialect), dialect=dialect)
        assert query.named_selects[-1] == "cluster_note" and query.find(sqlglot.exp.Group)


def test_days_count_to_a_new_files_last_date_unless_it_is_a_part_of_the_old(
    lines, tmp_path, database
):
    frame, path = lines
    saved = SavedModel.of(cluster(path, 2, add="Days=days_since(Day)", columns="Days", log=[]))
    fitted = frame.Day.max().normalize()
    later = frame.assign(Day=frame.Day + pd.Timedelta(days=90))
    part = frame[frame.Day < "2023-06-01"]
    for new, until in (later, fitted + pd.Timedelta(days=90)), (part, fitted):
        applied = apply_to_file(saved, written(new, tmp_path / "new.csv"), tmp_path / "out.csv")
        expected = (until - new.Day.dt.normalize()).dt.days
        assert np.array_equal(pd.read_csv(tmp_path / "out.csv").Days, expected, equal_nan=True)
        assert in_database(database, new, saved).Days.astype(float).min() == expected.min()
        assert any(f"counted to {until:%Y-%m-%d}" in notice.text for notice in applied.notices)


def test_batches_that_a_filter_empties_and_a_file_that_it_empties(lines, tmp_path, small_batches):
    frame, path = lines
    for steps, columns in PLANS["rows"], PLANS["customers"]:
        saved = SavedModel.of(cluster(path, 2, steps=steps, columns=columns, log=[]))
        new = written(frame.sort_values("Qty"), tmp_path / "new.csv")
        assert apply_to_file(saved, new, tmp_path / "out.parquet").sizes == saved.model.sizes
        with pytest.raises(UserError, match=r"No row of none\.csv .*Qty is above 0"):
            apply_to_file(
                saved, written(frame.assign(Qty=0), tmp_path / "none.csv"), tmp_path / "x.csv"
            )
        assert not (tmp_path / "x.csv").exists()


def test_a_model_labels_its_own_export_again(lines, tmp_path):
    steps, columns = PLANS["rows"]
    result = cluster(lines[1], 3, steps=steps, columns=columns, log=[])
    export(result, tmp_path / "out.csv")
    apply_to_file(SavedModel.of(result), tmp_path / "out.csv", tmp_path / "again.csv")
    again = cells(tmp_path / "again.csv")
    assert again.cluster.equals(again.cluster_2) and again.Amount.equals(again["Amount 2"])


def test_a_summary_of_a_sample_reads_the_whole_file(lines, tmp_path):
    steps, columns = PLANS["customers"]
    for name, reading in ("all", ReadOptions()), ("sample", ReadOptions(sample=200)):
        result = cluster(lines[1], 3, reading=reading, steps=steps, columns=columns, log=[])
        export(result, tmp_path / f"{name}.csv", label_source=True)
    pd.testing.assert_frame_equal(cells(tmp_path / "sample.csv"), cells(tmp_path / "all.csv"))


def test_a_project_on_a_summarised_sample_opens_without_its_file(lines, tmp_path):
    steps, columns = PLANS["customers"]
    path = written(lines[0], tmp_path / "lines.csv")
    result = cluster(path, 3, reading=ReadOptions(sample=200), steps=steps, columns=columns, log=[])
    save_project(Project(result.source, result.recipe, result), tmp_path / "work.kmeans")
    path.unlink()
    reopened = load_project(tmp_path / "work.kmeans").result
    assert np.array_equal(reopened.points, result.points)
    assert np.array_equal(reopened.working.row_of_source, result.working.row_of_source)


def test_the_export_of_a_filtered_sample_has_all_rows_that_pass(lines, tmp_path):
    frame, path = lines
    steps = [Filter("Qty > 0"), Filter("not rows('1-20')")]
    result = cluster(path, 2, reading=ReadOptions(sample=200), steps=steps, columns="Qty", log=[])
    export(result, tmp_path / "out.csv")
    out = cells(tmp_path / "out.csv")
    assert len(out) == (frame.Qty > 0).sum()
    assert (out.cluster == "").sum() == result.working.counts[0] - result.working.counts[1]


def test_missing_marks_and_orders_hold_inside_formulas(tmp_path, cli):
    answers = ["low", "mid", "high"]
    frame = pd.DataFrame({"Id": np.arange(60) // 3, "x": [999, 1, 2] * 20, "q": answers * 20})
    frame["x"] += np.where(frame.x < 999, frame.Id, 0)
    frame.to_csv(tmp_path / "t.csv", index=False)
    summary = {"Sum": "sum(x)", "Mean": "mean(q)", "High": "count(q >= 'mid')"}
    summary["Known"] = "count(x <> 999)"
    result = cluster(
        tmp_path / "t.csv",
        2,
        per="Id",
        summary=summary,
        missing_values={"x": 999},
        orders={"q": answers},
        columns="Sum",
    )
    assert [column.numbers[1] for column in result.table.columns] == [1, 5, 2, 2, 2]
    assert cli(*words_of(command_for(result))[1:], "--json").json["cost"] == result.cost


def test_a_model_file_names_no_row_and_no_customer(lines, tmp_path):
    path, columns = tmp_path / "m.kmodel", ["Qty", "Unit price"]
    steps = [Filter("not rows('123-125')"), Filter("Order starts with 'A'")]
    save_model(cluster(lines[1], 2, steps=steps, columns=columns, log=[]), path)
    assert load_model(path).shaping.steps == tuple(steps[1:])
    assert "a10" not in path.read_text(encoding="utf-8").lower()
    for condition in (
        "Customer <> 1003",
        f"Order not in ('{lines[0].Order.value_counts().idxmin()}')",
    ):
        with pytest.raises(UserError, match="would give that away"):
            save_model(cluster(lines[1], 2, where=condition, columns=columns, log=[]), path)


@pytest.mark.parametrize("late_word", [False, True])
def test_the_source_of_a_summarised_sample_is_labelled_in_one_pass_unless_it_misleads(
    tmp_path, monkeypatch, late_word
):
    monkeypatch.setattr(read, "BATCH_BYTES", 2_000)
    monkeypatch.setattr("kmeans_core.tables.formats.text.delimited.BLOCK_BYTES", 2_000)
    rows = [f"{n % 40},{n % 40 * 3},{'late' if late_word and n > 900 else n}" for n in range(3_000)]
    (path := tmp_path / "lines.csv").write_text("\n".join(["Customer,Qty,Code", *rows]))
    steps = {"per": "Customer", "summary": ["Units=sum(Qty)"]}
    result = cluster(path, 2, reading=ReadOptions(sample=200), **steps, columns=["Units"], log=[])
    opened, open_source = [], reader.open_source
    monkeypatch.setattr(reader, "open_source", lambda *how: opened.append(1) or open_source(*how))
    export(result, tmp_path / "out.csv", label_source=True)
    out = cells(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(out[["Customer", "Qty", "Code"]], cells(path))
    assert (out.groupby("Customer").cluster.nunique() == 1).all()
    assert len(opened) == 1 + late_word
