"""Random steps give what pandas gives, and the reference tables have their known figures."""

import numpy as np
import pytest

from kmeans_core import cluster
from kmeans_core.base.threads import thread_count
from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from kmeans_core.tables.read import from_dataframe, read_text
from tests.random_formulas import Formulas, as_typed, order_lines


def assert_same(column, expected, formula):
    values = expected.to_numpy(float, na_value=np.nan)
    np.testing.assert_allclose(column.numbers, values, rtol=1e-9, atol=1e-9, err_msg=formula)


@pytest.mark.parametrize("seed", range(4))
def test_random_steps(seed):
    frame = order_lines(seed)
    source, random = read_text(as_typed(frame).to_csv(index=False)), Formulas(frame, seed)
    condition, holds = random.test()
    while not holds.any():
        condition, holds = random.test()
    kept = holds.fillna(False).to_numpy(bool)
    numbers = {f"n{i}": random.number() for i in range(4)}
    steps = [Filter(condition), *(Compute(name, text) for name, (text, _) in numbers.items())]

    rows = run_steps(source, steps)
    assert np.array_equal(rows.row_of_source >= 0, kept), condition
    for name, (text, values) in numbers.items():
        assert_same(rows.table.column(name), values[kept], text)
    for column in source.columns:
        cells = rows.table.column(column.name).cells.to_pylist()
        assert cells == np.array(column.cells.to_pylist())[kept].tolist()

    summaries = {f"s{i}": random.summary() for i in range(8)}
    per = Summarise("customer", tuple(Aggregate(n, text) for n, (text, _) in summaries.items()))
    customers = run_steps(source, [*steps, per])
    for name, (text, values_for) in summaries.items():
        assert_same(customers.table.column(name), values_for(kept), text)
    places, ids = customers.row_of_source, customers.table.column("Customer").numbers
    assert np.array_equal(places >= 0, kept & frame.Customer.notna())
    assert np.array_equal(ids[places[places >= 0]], frame.Customer[places >= 0])


def test_scaling_within_groups_and_the_other_summaries():
    frame = order_lines(0)
    source, price = from_dataframe(frame), frame["Unit price"]
    by = price.groupby([frame.Sex, frame.Town])
    scaled = run_steps(source, [Compute("z", "zscore([Unit price], Sex, Town)")]).table
    assert_same(
        scaled.column("z"), (price - by.transform("mean")) / by.transform("std", ddof=0), ""
    )

    summaries = Aggregate("m", "median(Qty)"), Aggregate("s", "stdev(Qty)"), Aggregate("r", "m / s")
    table = run_steps(source, [Summarise("Sex", summaries)]).table
    by = frame.Qty.groupby(frame.Sex, sort=False)
    assert_same(table.column("r"), by.median() / by.std(), "")


def test_sums_have_the_same_last_digits_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    frame = order_lines(0, 10).iloc[:0, :0]
    frame["Id"], frame["x"] = rng.integers(5, size=400_000), rng.lognormal(0, 8, 400_000)
    step = Summarise("Id", (Aggregate("s", "sum(x)"), Aggregate("d", "stdev(x)")))
    answers = set()
    for count in (1, 2, 5):
        with thread_count(count):
            columns = run_steps(from_dataframe(frame), [step]).table.columns
        answers.add(b"".join(column.numbers.tobytes() for column in columns))
    assert len(answers) == 1


def test_uk_customers_of_the_online_retailer(shared_data, cli, tmp_path):
    file, uk = (
        shared_data / "real/online_retail.csv.gz",
        "Country = 'United Kingdom' and Quantity > 0",
    )
    out = tmp_path / "out.csv"
    done = cli("cluster", file, "--where", uk, "--per", "CustomerID", "-k", 4, "-o", out)
    assert "131,941 rows have no CustomerID" in done.err
    assert "17850,372,34,5391.21," in out.read_text(encoding="utf-8")

    summaries = {"n": "distinct(InvoiceNo)", "Spend": "sum(Quantity * UnitPrice)"}
    summaries["Last"] = "date(max(InvoiceDate))"
    result = cluster(file, 4, where=uk, per="CustomerID", summary=summaries, columns="n", log=[])
    assert result.working.counts == (486_286, 3_921)
    assert result.table.column("n").numbers.mean() == pytest.approx(4.2461, abs=5e-5)
    assert result.table.column("Spend").numbers.mean() == pytest.approx(1_863.91, abs=5e-3)
    assert [c.texts([0])[0] for c in result.table.columns] == [
        "17850",
        "34",
        "5391.21",
        "2010-12-02",
    ]


def test_adults_of_nhanes_who_are_not_pregnant(shared_data, cli):
    columns = ["BMI", "Pulse", "BPSysAve", "BPDiaAve", "DirectChol", "TotChol"]
    found = cli(
        "cluster", shared_data / "real/nhanes_2009_2012.csv", "--where", "Age >= 20",
        "--where", 'PregnantNow <> "Yes"', "--add", "Ill=Diabetes * 1",
        "--columns", *columns, "--no-log", "--missing", "skip", "-k", 1, "--json",
    ).json  # fmt: skip
    assert (found["rows"], found["rows_used"]) == (11_653, 9_968)
    assert found["clusters"][0]["means"]["BMI"] == pytest.approx(28.982, abs=5e-4)
    assert found["clusters"][0]["means"]["Ill"] == pytest.approx(0.141, abs=5e-4)
