"""A row's values and cluster depend on that row, or that customer's rows, and on nothing else.

Each seed draws a method, steps, weights, a way with gaps and edits. The fitted rows are then
shuffled and cut down to some of the customers. Applying, refreshing and SQL must repeat the fit.
"""

import os

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster, export, refresh
from kmeans_core.methods.catalog import METHODS
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import SavedModel
from kmeans_core.store.sql.scoring import scoring_sql
from tests.databases import DATABASES
from tests.random_formulas import Formulas, as_typed, order_lines

SEEDS = range(int(os.environ.get("KMEANS_TEST_SEEDS", "3")))
# Each seed takes the next of these, so the first few already reach beyond k-means.
METHOD_NAMES = ["kmeans", "mixture", "connected"]
METHOD_NAMES += [name for name in METHODS if name not in METHOD_NAMES]
TYPES = {"Customer": "text", "Order": "text", "Day": "timestamp", "Qty": "int"}
TYPES |= {"Unit price": "double", "Town": "text", "Sex": "text", "Line": "text", "Weight": "int"}
# How customer number n is written in a file's row.
ID_STYLES = [
    lambda n, row: f"{n}",
    lambda n, row: f"{n:06}",
    lambda n, row: f"{n}" + ".0" * (row % 2),
    lambda n, row: f"{n // 2}" + ["Ab", "aB"][n % 2],
    lambda n, row: f"{n // 2}" + [".1", ".10"][n % 2],
    lambda n, row: ["ann", "Ann", " ANN"][row % 3] + f"{n}@example.org",
]
LINE_COLUMNS = [
    "Qty * [Unit price]",
    "days_since(Day)",
    "years_since(Day)",
    "zscore([Unit price])",
    "zscore(Qty, Town)",
    "zscore(days_since(Day), Sex)",
    "if(Town contains 'o', Qty, 1)",
]
SUMMARIES = [
    "days_since(Day)",
    "days_since(min(Day))",
    "count()",
    "distinct(Order)",
    "distinct(Town)",
    "distinct([Unit price])",
    "sum(a)",
    "mean(b)",
    "max(a) - min(b)",
    "count(Qty > 3)",
]


def draw_lines(seed, random):
    """Return what the cells mean, and the cells."""
    frame = order_lines(seed, rows=600, customers=120)
    style = ID_STYLES[random.integers(len(ID_STYLES))]
    ids = [None if np.isnan(n) else style(int(n), row) for row, n in enumerate(frame.Customer)]
    cells = as_typed(frame).assign(
        Customer=ids,
        Day=frame.Day.dt.strftime("%Y-%m-%d %H:%M:%S"),
        # Orders whose numbers differ only in case
        Order=frame.Order + random.choice(["x", "X"], len(frame)),
        Line=[f"L{row}" for row in frame.index],
        Weight=random.integers(1, 5, len(frame)),
    )
    if random.random() < 0.3:
        cells.loc[frame.Customer.first_valid_index(), "Day"] = "2042-03-01 12:00:00"
    return frame, cells


def draw_settings(frame, seed, random):
    """Return the keywords of a fit, and the column that identifies its rows."""

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    formulas = Formulas(frame, seed)
    first, second = map(str, random.choice(LINE_COLUMNS, 2, replace=False))
    steps = [Filter(one_of("Qty > 0", "Town <> 'écully'", "days_since(Day) < 500"))] * one_of(0, 1)
    steps += [Compute("a", first), Compute("b", second)]
    steps += [Filter("not (a < -1)")] * one_of(0, 1)
    key, columns = "Line", ["a", "b", *one_of([], ["Town"], ["Sex"], ["Day"])]
    if "Customer" not in (text := formulas.number(2)[0]):
        steps.append(Compute("c", text))
    if one_of(False, True, True):
        drawn = random.choice(SUMMARIES, 3, replace=False)
        summaries = [Aggregate(f"s{i}", str(formula)) for i, formula in enumerate(drawn)]
        summaries += [Aggregate("Weight", "max(Weight)"), Aggregate("Sex", "only(Sex)")]
        summaries += [Aggregate("Town", "only(Town)")]
        steps.append(Summarise("Customer", tuple(summaries)))
        steps.append(Compute("z", one_of("zscore(s0)", "zscore(s0, Sex)", "s0 / 2")))
        key, columns = "Customer", ["z", "s1", "s2", *one_of([], ["Sex"], ["Town"])]
    settings = {
        "steps": steps,
        "columns": columns,
        "log": [],
        "weights": {columns[0]: one_of(1, 0.5, 3)},
        "scale": one_of("zscore", "clipped", "range"),
        "missing": one_of("partial", "fill", "skip"),
        "method": (method := METHOD_NAMES[seed % len(METHOD_NAMES)]),
        "row_weight": one_of(None, "Weight") if METHODS[method].takes_row_weights else None,
    }
    if method == "kmeans":
        settings["distance"] = one_of("plain", "decorrelated", "adapted")
    return settings, key


def draw_edits(k, random):
    edits = [{}, {"split": 1}, {"split": 1, "merge": f"1+{k + 1}"}]
    if k > 2:
        edits += [{"merge": "1+3"}, {"leave_out": 2}, {"split": 2, "merge": "1+4"}]
    return edits[random.integers(len(edits))]


def by_id(table, key, computed):
    """Return the computed columns and the cluster, under an id that is the same in any spelling."""
    ids = table[key].astype(str).str.strip().str.replace(r"\.0$", "", regex=True)
    ids = ids.mask(ids.str.contains("@"), ids.str.lower())
    return table[[*computed, "cluster"]].astype(float).set_index(ids).sort_index()


@pytest.mark.parametrize("seed", SEEDS)
def test_order_and_company_change_no_row(seed, tmp_path):
    random = np.random.default_rng(seed)
    frame, cells = draw_lines(seed, random)
    settings, key = draw_settings(frame, seed, random)
    old, new, out = (tmp_path / f"{name}.csv" for name in ("old", "new", "out"))
    cells.to_csv(old, index=False)
    result = cluster(old, 4, **settings)
    if edits := draw_edits(result.k, random):  # some methods find fewer clusters than asked for
        result = cluster(old, 4, **settings, **edits)
    computed = [c.name for c in result.table.columns if c.style.computed]

    def written():
        return by_id(pd.read_csv(out, dtype={key: str}), key, computed)

    export(result, out)
    fitted = written()
    chosen = random.choice(frame.Customer.dropna().unique(), random.choice([6, 40, 100]), False)
    # Add a customer who has a cluster, since a file in which nobody has one is refused.
    placed = by_id(cells.assign(cluster=frame.Customer), key, []).cluster
    chosen = [*chosen, placed[placed.index.isin(fitted.cluster.dropna().index)].max()]
    some = cells[frame.Customer.isin(chosen)].sample(frac=1, random_state=seed)
    some.to_csv(new, index=False)
    ids = by_id(some.assign(cluster=0), key, []).index
    expected = fitted[fitted.index.isin(ids)]

    def check(found, path):
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-9, obj=path)

    saved = SavedModel.of(result)
    apply_to_file(saved, new, out)
    check(written(), "apply")
    kept = refresh(result, new, id=key)
    export(kept, out)
    check(written(), "refresh")
    assert (moves_of(kept).moved, moves_of(kept).new) == (0, 0)
    rows = some.astype(object).where(some.notna(), None).to_numpy().tolist()
    for name in ("duckdb", "sqlite") if result.recipe.algorithm.has_sql else ():
        with DATABASES[name]() as database:
            found = database.answer("lines", TYPES, rows, scoring_sql(saved, "lines", name))
        check(by_id(pd.DataFrame(found), key, computed), name)
