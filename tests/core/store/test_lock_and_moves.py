"""Locked clusters, and rows that are moved by hand, without the window."""

import numpy as np
import pandas as pd
import pytest

import kmeans_core as km
from kmeans_core.present.command_line import command_for
from kmeans_core.present.report.disclosure import as_described
from kmeans_core.store.model_file import load_model
from tests.shells import words_of

COLUMNS = ["age", "spend", "visits"]


def survey(seed=0):
    """Return two cycles of four groups, of which the second cycle spends a little more."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(4), [140, 110, 90, 60])
    places = np.array([[30, 30, 30], [60, 30, 60], [30, 60, 60], [60, 60, 30]])[group]
    frame = pd.DataFrame(places + rng.normal(0, 4, places.shape), columns=COLUMNS)
    frame["cycle"], frame["noise"] = np.arange(400) % 2 + 1, rng.normal(size=400)
    frame["spend"] += 3 * frame.cycle
    frame["town"] = [f"Town {number}" for number in rng.integers(0, 40, 400)]
    frame.insert(0, "person_id", [f"P{number}" for number in range(400)])
    return frame.round(2)


@pytest.fixture
def file(tmp_path):
    survey().to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


def fit(file, k=4, **more):
    return km.cluster(file, k, **{"columns": COLUMNS, "scale": "zscore", "log": []} | more)


def repeated(cli, result, out):
    done = cli(*words_of(command_for(result))[1:], "-o", out)
    assert done.status == 0, done.err
    return pd.read_csv(out)


def test_a_lock_places_the_other_cycle_by_the_first_ones_centres(file, cli, tmp_path):
    first = fit(file, 7, where="cycle = 1")
    placed = km.lock(first)
    values, is_first = survey()[COLUMNS], (survey().cycle == 1).to_numpy()
    scaled = ((values - values[is_first].mean()) / values[is_first].std(ddof=0)).to_numpy()
    centers = np.array([scaled[is_first][first.labels == i].mean(axis=0) for i in range(7)])
    assert np.array_equal(placed.labels, ((scaled[:, None] - centers) ** 2).sum(2).argmin(1))
    assert np.array_equal(repeated(cli, placed, tmp_path / "out.csv").cluster, placed.labels + 1)

    km.save(placed, tmp_path / "work.kmeans")
    km.save_model(placed, tmp_path / "shared.kmodel")
    for saved in ("work.kmeans", "shared.kmodel"):
        km.apply(tmp_path / saved, file, tmp_path / "applied.csv")
        assert np.array_equal(pd.read_csv(tmp_path / "applied.csv").cluster, placed.labels + 1)


def test_a_lock_keeps_the_z_scores_of_the_fit_when_a_filter_with_its_own_goes(file):
    steps = {"where": ["abs(zscore(noise)) < 1", "cycle = 1"], "add": "z=zscore(spend)"}
    first = fit(file, **steps, columns=["age", "z"])
    placed, rows = km.lock(first), first.working.row_of_source >= 0
    assert placed.table.n_rows == 400 and np.array_equal(placed.labels[rows], first.labels)
    assert np.allclose(placed.table.column("z").numbers[rows], first.table.column("z").numbers)
    with pytest.raises(km.UserError, match="must make the clustered columns"):
        km.lock(first, add="z=spend")


def test_a_locked_model_is_checked_against_the_rows_that_it_came_from(file, tmp_path):
    placed = km.lock(fit(file, 2, where="person_id in ('P0', 'P1', 'P2', 'P398', 'P399')"))
    assert min(placed.sizes) > 20
    with pytest.raises(km.UserError):
        km.save_model(placed, tmp_path / "shared.kmodel")
    assert "P398" not in command_for(as_described(placed))


def test_a_move_stays_by_its_id_and_no_model_holds_the_id(file, cli, tmp_path):
    plain, moved = fit(file), fit(file, move={"person_id=P7": 3})
    assert np.flatnonzero(moved.labels != plain.labels).tolist() == [7] and moved.labels[7] == 2
    km.save(moved, project := tmp_path / "work.kmeans")
    km.export(km.load(project), tmp_path / "saved.csv")
    for frame in repeated(cli, moved, tmp_path / "out.csv"), pd.read_csv(tmp_path / "saved.csv"):
        assert (frame.cluster[7], frame.cluster_note[7]) == (3, "Moved by hand")

    for refit in (False, True):
        later = km.refresh(project, survey(seed=1)[::-1], refit=refit)
        assert later.labels[399 - 7] == 2 and later.labels[399 - 6] == 0

    km.save_model(moved, tmp_path / "shared.kmodel")
    assert load_model(tmp_path / "shared.kmodel").model.k == 4
    query = cli("sql", project, "--table", "people")
    applied = cli("apply", project, file, "-o", tmp_path / "applied.csv")
    assert "moved by hand" in query.err and "moved by hand" in applied.err
    assert np.array_equal(pd.read_csv(tmp_path / "applied.csv").cluster, plain.labels + 1)
    shared = (tmp_path / "shared.kmodel").read_text(), query.out
    assert not any("P7" in text for text in (*shared, command_for(as_described(moved))))


def test_a_move_by_row_number_belongs_to_one_file(file):
    moved = fit(file, where="cycle = 2", move={8: 3})
    assert moved.labels[3] == 2 and km.refresh(moved, file).labels[3] == 2
    later = km.refresh(moved, survey(seed=1))
    assert later.labels[3] == 0 and "moves-dropped" in {notice.name for notice in later.notices}


@pytest.mark.parametrize("method", ["kmeans", "mixture"])
def test_a_row_can_be_moved_out_of_a_cluster_that_is_left_out(file, method):
    moved = fit(file, method=method, leave_out=1, move={"person_id=P7": 1, "person_id=nobody": 2})
    assert moved.labels[6:9].tolist() == [-1, 0, -1] and moved.sizes == (111, 90, 60)
    assert "moves-waiting" in {notice.name for notice in moved.notices}


@pytest.mark.parametrize(
    ("row", "number", "cause"),
    [("who=P7", "1", "names no row"), ("7", "9", "no cluster 9"), ("7", "x", "no cluster to")],
)
def test_a_bad_move_is_refused(file, cli, row, number, cause):
    done = cli("cluster", file, "-k", "4", "--move", row, number)
    assert done.status and cause in done.err


def test_a_sample_takes_no_moves_since_its_export_would_lose_them(file, cli):
    done = cli("cluster", file, "-k", "4", "--sample", "200", "--move", "7", "1")
    assert done.status and "whole file" in done.err


def test_finding_them_again_names_the_name_that_it_loses(file):
    named = fit(file, names={4: "At risk"})
    again = km.refresh(named, survey(seed=1)[:340], refit=True)
    assert "At risk" not in again.names
    assert any("“At risk”" in notice.text for notice in again.notices)
