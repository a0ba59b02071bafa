"""Rows that add up other rows are left out, and rows that only look so are kept."""

import numpy as np
import pytest

from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_batches, read_table, read_text

HEADER = "place,people,area,rate\n"


def places(random, count):
    columns = random.integers(200, 9_000, count), random.uniform(5, 400, count).round(1)
    return np.column_stack([*columns, random.uniform(2, 30, count).round(1)])


def lines(name, rows):
    return "".join(f"{name},{people:.0f},{area:.1f},{rate:.1f}\n" for people, area, rate in rows)


def total(name, rows):
    return lines(name, [[*rows[:, :2].sum(axis=0), rows[:, 2].mean()]])


@pytest.mark.parametrize(
    ("file", "n_rows"),
    [("subtotals.csv", 5_000), ("subtotals_with_rates.csv", 20), ("total_first.csv", 40)],
)
def test_the_cases_have_their_rows_however_they_are_read(cases, small_blocks, file, n_rows):
    path = cases / "reading" / file
    sample = read_table(path, ReadOptions(sample=15))
    assert (read_table(path).n_rows, sample.n_rows, sample.source_rows) == (n_rows, 15, n_rows)
    assert sum(batch.n_rows for batch in read_batches(FileInput(path))) == n_rows


def test_a_sample_with_subtotals_labels_every_row(cases, cli, tmp_path, csv_rows):
    path, out = cases / "reading" / "subtotals.csv", tmp_path / "out.csv"
    cli("cluster", path, "--sample", 1_000, "-k", 2, "-o", out)
    header, *rows = csv_rows(out)
    labels = [row[header.index("cluster")] for row in rows]
    assert (labels.count("1"), labels.count("2"), len(labels)) == (2_500, 2_500, 5_000)


@pytest.mark.parametrize("label", ["Region total", "Yhteensä", "Cộng", "مجموع", "Bavaria", ""])
@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("grand_total", [False, True])
def test_subtotals_are_found_in_any_language(label, on_top, grand_total):
    random = np.random.default_rng(len(label))
    groups = [places(random, count) for count in (4, 9, 1, 30, 6)]
    order = slice(None, None, -1 if on_top else 1)
    parts = ["".join([lines("town", rows), total(label, rows)][order]) for rows in groups]
    whole = total("Everywhere", np.vstack(groups)) * grand_total
    table = read_text(HEADER + "".join(["".join(parts), whole][order]))
    assert table.column("people").numbers.tolist() == np.vstack(groups)[:, 0].tolist()


@pytest.mark.parametrize("count", [6, 3_000])
@pytest.mark.parametrize(("above", "below"), [(1, 0), (0, 1), (1, 1)])
def test_a_total_of_any_name_may_stand_at_either_end(count, above, below):
    rows = places(np.random.default_rng(count), count)
    every = total("Ísland", rows)
    assert read_text(HEADER + every * above + lines("town", rows) + every * below).n_rows == count


def test_a_total_on_top_does_not_hide_the_first_subtotal():
    rows = places(np.random.default_rng(1), 12)
    groups = (lines("town", part) + total("Sum", part) for part in np.split(rows, 3))
    assert read_text(HEADER + total("Canada", rows) + "".join(groups)).n_rows == 12


@pytest.mark.parametrize("draw", ["counts", "heavy tails", "ratings", "doubling"])
def test_no_row_of_a_table_without_totals_is_lost(draw):
    random = np.random.default_rng(0)
    for _ in range(12):
        shape = random.integers(8, 80), random.integers(1, 8)
        values = {
            "counts": random.poisson(1, shape),
            "heavy tails": np.sort(random.pareto(1, shape) * 1_000, axis=0)[::-1].round(),
            "ratings": random.integers(1, 6, shape),
            "doubling": np.broadcast_to(2 ** (np.arange(shape[0]) % 9)[:, None], shape),
        }[draw]
        names = ",".join(f"x{place}" for place in range(shape[1]))
        body = "".join(f"r{n}," + ",".join(map(str, row)) + "\n" for n, row in enumerate(values))
        assert read_text(f"name,{names}\n{body}").n_rows == shape[0]


def test_a_measure_that_is_the_sum_of_two_others_stays():
    pairs = np.random.default_rng(0).integers(1_000, 9_000, (10, 2))
    rows = "".join(f"Imports,{a}\nExports,{b}\nTrade,{a + b}\n" for a, b in pairs)
    assert read_text("measure,value\n" + rows).n_rows == 30


def as_csv(values):
    names = ",".join(f"x{place}" for place in range(values.shape[1]))
    return "\n".join([names, *(",".join(f"{value:.4f}" for value in row) for row in values)])


def test_no_row_of_z_scores_is_taken_for_the_sum_of_those_above():
    random = np.random.default_rng(2)
    for _ in range(4):
        assert read_text(as_csv(random.normal(size=(2_000, 24)))).n_rows == 2_000


def test_unnamed_subtotals_of_gains_and_losses_are_left_out():
    groups = np.random.default_rng(0).normal(0, 300, (6, 30, 1)).round(2)
    rows = np.vstack([np.vstack([group, group.sum(axis=0)]) for group in groups])
    assert read_text(as_csv(rows)).n_rows == 180


@pytest.mark.parametrize("huge", [4e10, 999_999, 1e6 + 0.5])
@pytest.mark.parametrize("every", [4, 5, 7, 29])
@pytest.mark.parametrize("first", [0, 3, 4])
def test_a_huge_value_that_repeats_is_no_total_of_the_small_ones_between(huge, every, first):
    values = [huge if n % every == first else n * 137 % 500 for n in range(30)]
    assert read_text("n,x\n" + "".join(f"{n},{x}\n" for n, x in enumerate(values, 1))).n_rows == 30


def test_a_total_is_found_though_one_row_makes_nearly_all_of_it():
    values = [40_000_000, 120, 75, 310, 42, 18]
    rows = "".join(f"shop {n},{x}\n" for n, x in enumerate(values))
    assert read_text(f"shop,sales\n{rows}Chain,{sum(values)}\n").n_rows == 6
