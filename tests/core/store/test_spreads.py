"""A spread gives the same columns when applied, refreshed, queried, saved and sampled."""

import numpy as np
import pandas as pd
import pytest

import kmeans_core as km
from kmeans_cli.main import main
from kmeans_core.present.command_line import command_for
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.privacy.shared_model import saved_to_share
from kmeans_core.store.sql.scoring import scoring_sql
from kmeans_core.tables.options import ReadOptions
from tests.shells import words_of
from tests.stores import RANKED, purchases

TYPES = {"Id": "text", "Date": "text", "Group": "text", "Visit": "double", "Amount": "double"}
SPREADS = {
    "Group": "last(Amount, Date)",
    "Visit": "mean(Amount)",
    "week(Date) > 26": "mode(Amount)",
    "floor(hour(Date) / 8)": "distinct(Amount)",
}
VISITS = [f"Mean Amount at Visit {visit}" for visit in ("-1.5", "0", "2", "10")]
STEPS = {"per": "Id", "summary": RANKED, "spread": SPREADS}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("spreads"), purchases()
    lines.to_csv(folder / "lines.csv", index=False)
    lines[::-1].replace({"Cocoa": "Juice"}).to_csv(folder / "next.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return km.cluster(folder / "lines.csv", 2, **STEPS, columns=VISITS, series_by="shape")


def as_frame(result):
    rows = range(result.table.n_rows)
    cells = {
        c.name: c.texts(rows) if c.numbers is None else c.numbers for c in result.table.columns
    }
    return pd.DataFrame(cells).assign(cluster=result.labels + 1).set_index("Id").sort_index()


def assert_same(found, wanted):
    found = found.set_index("Id").sort_index()[wanted.columns].astype(wanted.dtypes)
    pd.testing.assert_frame_equal(found, wanted, check_index_type=False)


def test_a_database(result, database):
    assert result.model.preparation.rules.centred_sets == (tuple(VISITS),)
    lines = purchases().astype({"Date": str}).astype(object)
    rows = lines.where(lines.notna(), None).to_numpy().tolist()
    sql = scoring_sql(saved_to_share(result), "bought", database.dialect)
    assert_same(pd.DataFrame(database.answer("bought", TYPES, rows, sql)), as_frame(result))


def test_a_new_value_gets_a_notice_and_no_column(result, folder):
    wanted = as_frame(result).drop(columns="Usual").assign(**{"Last Amount Cocoa": np.nan})
    applied = apply_to_file(saved_to_share(result), folder / "next.csv", folder / "out.csv")
    assert_same(pd.read_csv(folder / "out.csv"), wanted)
    km.save(result, folder / "work.kmeans")
    assert km.load(folder / "work.kmeans").recipe == result.recipe
    refreshed = km.refresh(folder / "work.kmeans", folder / "next.csv")
    assert_same(as_frame(refreshed).reset_index(), wanted)
    for notices in applied.notices, refreshed.notices:
        (notice,) = (each for each in notices if each.name == "spread-new-values")
        assert (
            "Juice" in notice.text and f"{(purchases().Group == 'Cocoa').sum()} rows" in notice.text
        )
    steps = notice.fixes[0].changes["steps"]
    assert km.cluster(folder / "next.csv", 2, steps=steps).table.column("Last Amount Juice")


def test_the_copied_command(result, folder):
    assert not main([*words_of(command_for(result))[1:], "-o", str(folder / "again.csv")])
    assert_same(pd.read_csv(folder / "again.csv"), as_frame(result))


def test_a_sample_has_the_values_of_the_whole_file(folder):
    steps = {"per": "Id", "spread": {"month(Date)": "sum(Amount)", "Group": "count()"}}
    whole = km.cluster(folder / "lines.csv", 2, **steps)
    sampled = km.cluster(folder / "lines.csv", 2, reading=ReadOptions(sample=8), **steps)
    assert sampled.recipe.steps[0].spreads == whole.recipe.steps[0].spreads
    assert sampled.recipe.series == whole.recipe.series != ()
    wanted = as_frame(whole).drop(columns="cluster")
    assert_same(as_frame(sampled).reset_index(), wanted)
    assert "value-not-found" not in {notice.name for notice in sampled.notices}
