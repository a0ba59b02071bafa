"""Rows stay independent where stacks, joins, spreads, recoded columns and locks meet.

Each seed draws a mix of those for a small shop. Some customers' lines are then shuffled into one
file, and the joined tables are shuffled too. Applying, refreshing and SQL must repeat the fit, and
so must locked clusters under a further filter and join.
"""

import os
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from kmeans_core import apply, cluster, export, load, lock, refresh, save, sql
from kmeans_core.methods.catalog import METHODS
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Join, ScaleScore, Summarise, Ticks
from kmeans_core.shape.steps.spread import Spread
from tests import shop
from tests.databases import DATABASES

SEEDS = range(int(os.environ.get("KMEANS_TEST_SEEDS", "3")))
# Each seed takes the next of these.
METHOD_NAMES = ["kmeans", "classes", "mixture", "kmeans", "connected", "kmeans", "density"]
ANSWERS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
TYPES = dict.fromkeys(["invoice", "customer", "quantity", "Stands_for"], "int")
TYPES |= dict.fromkeys(["price", "weight", "cost", "Lat", "Lon", "minutes"], "double")
TYPES |= {"sold": "date", "paid_at": "timestamp"}
SUMMARIES = [
    "days_since(sold)",
    "distinct(invoice)",
    "sum(quantity * (price - cost))",
    "mean(Band)",
    "first(price, sold)",
    "last(quantity, paid_at)",
    "mode(quantity)",
    "percentile(price, 90%)",
    "among(mean(price), family = 'Toys')",
    "sum_once(quantity, invoice)",
    "count(has_option(tags, 'gift', ';')) / count()",
    "mean(zscore(price, family))",
]
SPREADS = [
    Spread("family", "sum(quantity * price)"),
    Spread("family", "count() / overall(count())"),
    Spread("month(sold)", "sum(quantity)"),
    Spread("weekday(sold)", "count()"),
    Spread("Band", "mean(price)"),
    Spread("hour(paid_at) >= 12", "distinct(invoice)"),
]


def draw_tables(seed, random):
    """Return the order lines, and the tables to join, by their names."""
    names = [each.split()[0] for each in shop.LINES.replace(", 2)", ")").split(", ")]
    lines = pd.DataFrame(shop.order_lines(120, seed), columns=names)
    lines = lines.astype({"customer": "Int64", "price": float, "sold": str, "paid_at": str})
    ids = 5000 + random.permutation(120)[:114]
    mood = random.normal(size=len(ids))
    people = pd.DataFrame({"customer": ids, "Stands_for": random.integers(1, 4, len(ids))})
    for item, sign in {"q1": 1, "q2": -1, "q3": 1, "q4": 1}.items():
        places = np.round(2 + sign * mood + random.normal(0, 0.6, len(ids))).clip(0, 4)
        people[item] = [ANSWERS[int(at)] if random.random() < 0.95 else None for at in places]
    people["reads"] = [
        ", ".join(o for o in ("Novels", "Plays", "Poems") if random.random() < 0.5) or None
        for _ in ids
    ]
    people["Lat"], people["Lon"] = random.uniform([50, -5], [58, 2], (len(ids), 2)).round(4).T
    calls = {"customer": random.choice(ids, 200), "minutes": random.gamma(2, 4, 200).round(1)}
    products = pd.DataFrame(shop.products(), columns=["sku", "family", "cost"])
    others = {"products": products.astype({"cost": float}), "people": people}
    return lines, others | {"calls": pd.DataFrame(calls)}


def draw_settings(seed, random, folder):
    """Return the keywords of a fit, all but its columns."""

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    method = METHOD_NAMES[seed % len(METHOD_NAMES)]
    filters = ["quantity > 0", "family <> 'Food'", "Band > 1", "days_since(sold) < 300"]
    steps = [Join.of(folder / "products.csv", "sku"), Compute("Band", "ntile(price, 3)")]
    steps += [Filter(one_of(*filters))] * one_of(0, 1)
    drawn = random.choice(SUMMARIES, 3, replace=False)
    summaries = [Aggregate(f"s{i}", str(formula)) for i, formula in enumerate(drawn)]
    summaries.append(Aggregate("Usual", one_of("mode(family)", "last(region, paid_at)")))
    steps.append(Summarise("customer", tuple(summaries), spreads=(one_of(*SPREADS),)))
    calls = (Aggregate("Calls", "count()"), Aggregate("Longest", "max(minutes)"))
    steps += [
        Join.of(folder / "people.csv", "customer"),
        Join(str(folder / "calls.csv"), Join.of("", "customer").on, summaries=calls),
        ScaleScore("Calm", ("q1", "q2", "q3", "q4")),
        Ticks("reads"),
        Compute("Score", one_of("ntile(s0, 4)", "6 - ntile(s1, 5)", "zscore(s0, Usual)")),
    ]
    steps += [Filter(one_of("Calls < 4", "not (Calm < 1.5)", "not (Score > 3)"))] * one_of(0, 1)
    settings = {"steps": steps, "method": method, "missing": one_of("partial", "fill")}
    if METHODS[method].takes_row_weights:
        settings["row_weight"] = weight = one_of(None, "Stands_for")
        steps += [Filter(f"{weight} > 0")] if weight else []  # a missing weight is refused
    if method == "kmeans":
        settings |= one_of({}, {"equal_total": "Calls"}, {"series_by": "shape"}, {"merge": "1+3"})
    if method == "mixture":
        settings["covariance"] = one_of("equal", "varying", "shared", "full")
    return settings


def draw_columns(names, method, random):
    """Return some of the shaped table's columns. A spread, flags and a place stay whole."""
    spread = names[names.index("Usual") + 1 : names.index("Stands_for")]
    flags = [name for name in names if name.endswith("(reads)")]
    if method == "classes":
        return ["q1", "q2", "q3", "Usual", *flags]
    sets = [["Score"], ["s2"], ["Calm"], ["Calls", "Longest"], ["Usual"], ["Lat", "Lon"]]
    sets += [spread, spread, flags]
    chosen = (name for at in random.choice(len(sets), 3, replace=False) for name in sets[at])
    return [*dict.fromkeys(["s1", *chosen])]


def by_customer(table, names):
    """Return those columns and the cluster, in the order of the customers."""
    table = table.set_index(table.customer.astype(int)).sort_index()
    return table[[*names, "cluster"]].astype(float)


def in_database(name, tables, query):
    with DATABASES[name]() as database, ExitStack() as held:
        for table, frame in tables.items():
            rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
            types = {column: TYPES.get(column, "text") for column in frame}
            held.enter_context(database.holding(table, types, rows))
        return pd.DataFrame(database.rows_of(query))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_mix_of_steps_lets_other_rows_change_a_customer(seed, tmp_path):
    random = np.random.default_rng(seed)
    lines, others = draw_tables(seed, random)
    (later := tmp_path / "later").mkdir()
    for name, table in others.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        table.sample(frac=1, random_state=seed).to_csv(later / f"{name}.csv", index=False)
    stack = [tmp_path / "first.csv", tmp_path / "second.csv"]
    lines[::2].to_csv(stack[0], index=False)
    lines[1::2].iloc[:, ::-1].to_csv(stack[1], index=False, sep=";", decimal=",")
    settings, out = draw_settings(seed, random, tmp_path), tmp_path / "out.csv"
    shaped = cluster(stack, 2, steps=settings["steps"], columns=["s1"], distance="plain").table
    columns = draw_columns([c.name for c in shaped.columns], settings["method"], random)
    result = cluster(stack, 3, columns=columns, **settings)
    numbers = [name for name in columns if shaped.column(name).kind == "number"]

    def written():
        return by_customer(
            pd.read_csv(out, sep=None, engine="python", encoding="utf-8-sig"), numbers
        )

    export(result, out)
    fitted = written()
    chosen = random.choice(fitted.dropna(subset="cluster").index, random.choice([2, 25]), False)
    some = lines[lines.customer.isin(chosen)].sample(frac=1, random_state=seed)
    some.to_csv(new := later / "lines.csv", index=False)
    expected = fitted[fitted.index.isin(chosen)]

    def check(found, path, expected=expected):
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-9, obj=path)

    save(result, project := tmp_path / "shop.kmeans")
    joined = {f"{name}.csv": later / f"{name}.csv" for name in others}
    apply(project, new, out, join=joined)
    check(written(), "apply")
    kept = refresh(project, new, join=joined)
    export(kept, out)
    check(written(), "refresh")
    assert (moves_of(kept).moved, moves_of(kept).new) == (0, 0)
    for name in ("duckdb", "sqlite") if result.recipe.algorithm.has_sql else ():
        if name == "duckdb" or "percentile" not in repr(settings["steps"]):  # SQLite lacks it
            query = sql(project, "lines", name, private=True)
            check(by_customer(in_database(name, others | {"lines": some}, query), numbers), name)

    # Locked, the clusters hold through another join, a filter on its column, and then a new file.
    marks = pd.DataFrame({"customer": fitted.index, "Mark": random.integers(3, size=len(fitted))})
    marks.loc[marks.customer == chosen[0], "Mark"] = 1
    marks.to_csv(tmp_path / "marks.csv", index=False)
    more = [Join.of(tmp_path / "marks.csv", "customer"), Filter("Mark = 1")]
    locked = lock(load(project), steps=[*result.recipe.steps, *more])
    marked = marks.customer[marks.Mark == 1]
    export(locked, out)
    check(written(), "lock", fitted[fitted.index.isin(marked)])
    save(locked, project := tmp_path / "locked.kmeans")
    export(refresh(project, new), out)
    check(written(), "lock, then refresh", expected[expected.index.isin(marked)])
    apply(project, new, out)
    check(written(), "lock, then apply", expected[expected.index.isin(marked)])
