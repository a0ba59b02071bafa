"""A file gives the same rows and values whole, as a sample and in batches."""

import numpy as np
import pytest

from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_batches, read_table, work_through_batches

# How a column writes a number n in the first part of its file, and how it does in the rest.
WRITINGS = {
    "plain": ("{n}", "{n}"),
    "late money": ("", "${n:,}.50"),
    "late dates": ("NA", "2024-03-{day:02}"),
    "late decimals": ("{n}", "{n},5"),
    "late proof of the mark": ("{day}.250", "{day},5"),
    "late proof of the day": ("03/04/2021", "{day}/04/2021"),
    "late percent": ("", "{day}%"),
    "late thousands": ("{day}", "{day}.5K"),
    "late durations": ("", "1:{day:02}:30"),
    "late words": ("{day}", "plan {day}"),
    "early money": ("€{n}", ""),
    "late accents": ("Bern", "Zürich"),
}


def generated(seed):
    """A file's text, and the ids of its rows of data."""
    random = np.random.default_rng(seed)
    n_rows = int(random.integers(1_100, 2_600))
    kinds = random.choice(list(WRITINGS), 3, replace=False)
    turns = (n_rows * random.choice([0.5, 0.8, 0.98], 3)).astype(int)
    amounts, days = random.integers(100, 9_000, n_rows), random.integers(1, 29, n_rows)
    title, subtotals, grand_total, overflow = random.random(4) < 0.35
    lines = ["Report\n"] * int(title) + ["id;amount;a;b;c\n"]
    for row, (n, day) in enumerate(zip(amounts, days, strict=True)):
        forms = (WRITINGS[kind][int(row >= turn)] for kind, turn in zip(kinds, turns, strict=True))
        more = ";checked" if overflow and row == n_rows - 7 else ""
        lines.append(f"r{row};{n};{';'.join(forms).format(n=n, day=day)}{more}\n")
        if subtotals and row % 50 == 49:
            lines.append(f"Group total;{amounts[row - 49 : row + 1].sum()};;;\n")
    lines += [f"Alle;{amounts.sum()};;;\n"] * int(grand_total)
    return "".join(lines), [f"r{row}" for row in range(n_rows)]


def contents(tables):
    """Each column's style, cells and values, over all the tables."""
    found = {}
    for first in tables[0].columns:
        parts = [table.column(first.name) for table in tables]
        texts = [text for part in parts for text in part.texts(range(len(part.cells)))]
        values = [] if first.numbers is None else [part.numbers for part in parts]
        found[first.name] = texts, np.concatenate([[], *values])
    return found


@pytest.mark.parametrize("seed", range(12))
def test_whole_sampled_and_batched_reading_agree(seed, saved, small_blocks):
    text, ids = generated(seed)
    path = saved(text, encoding="utf-8")
    whole = read_table(path)
    expected = contents([whole])
    assert expected["id"][0] == ids

    surveyed, trusting = (
        list(read_batches(FileInput(path))),
        work_through_batches(lambda read: list(read()), FileInput(path)),
    )
    for batches in (surveyed, trusting):
        assert len(batches) > 2
        np.testing.assert_equal(contents(batches), expected)
        assert {notice.text for notice in batches[-1].notices} <= {n.text for n in whole.notices}

    sample = read_table(path, ReadOptions(sample=200))
    assert (sample.n_rows, sample.source_rows) == (200, len(ids))
    assert [column.style for column in sample.columns] == [each.style for each in whole.columns]
    rows = [int(name[1:]) for name in contents([sample])["id"][0]]
    for name, (texts, values) in contents([sample]).items():
        assert texts == [expected[name][0][row] for row in rows]
        np.testing.assert_equal(values, expected[name][1][rows if len(values) else []])


@pytest.mark.parametrize(
    ("early", "late", "last_value", "calls"),
    [("7", "8", 8, 1), ("", "$8.50", 8.5, 1), ("7", '"8,5"', 8.5, 2)],
)
def test_work_is_repeated_only_if_the_start_misleads(
    saved, small_blocks, early, late, last_value, calls
):
    path = saved("n,x\n" + "".join(f"{n},{early if n < 2_500 else late}\n" for n in range(3_000)))
    begun = []

    def last_number(read):
        begun.append(True)
        return list(read())[-1].column("x").numbers[-1]

    assert (work_through_batches(last_number, FileInput(path)), len(begun)) == (last_value, calls)
