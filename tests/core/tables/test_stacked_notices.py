"""A stack says that a column looks like numbers only if that holds for most of its files."""

import pandas as pd

from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.read import read_table


def test_a_stray_cell_is_named_among_amounts_but_not_among_codes(tmp_path):
    stray = [f"{n}.50 {('net', 'due', 'o.b.')[n % 3]}" for n in range(20)]
    for month in range(3):
        paid = stray if month == 1 else [n + 0.5 for n in range(20)]
        codes = stray if month == 2 else [f"P{n}" for n in range(20)]
        pd.DataFrame({"Paid": paid, "Code": codes}).to_csv(tmp_path / f"m{month}.csv", index=False)
    (said,) = (n.text for n in read_table(input_of(tmp_path)).notices if n.name == "not-numbers")
    assert said.startswith("m1.csv: Paid looks like numbers")
