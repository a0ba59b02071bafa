"""A value that may be true is kept, and the other reading is offered."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core.present.command_line import option_words
from kmeans_core.tables.read import read_text


@pytest.mark.parametrize("full_marks", [(100, 100, 100, 100), (40, 60, 100, 250)])
@pytest.mark.parametrize("usual", [0.7, 0.9])
def test_a_mark_of_zero_is_a_mark(full_marks, usual):
    random = np.random.default_rng(0)
    marks = (random.normal(usual, 0.07, (300, 4)).clip(0, 1) * full_marks).round(1)
    frame = pd.DataFrame(marks * (random.random(marks.shape) > 0.04)).add_prefix("Unit ")
    result = kmeans_core.cluster(frame, 2)
    for name in frame:
        assert result.table.column(name).numbers.mean() == pytest.approx(frame[name].mean())
    (offer,) = (notice for notice in result.notices if notice.name == "code-for-unknown")
    assert "Unit 0=0" in option_words(offer.fixes[0])


@pytest.mark.parametrize(
    ("answer", "times", "value"),
    [
        ("Less than 1", 12, 0),
        ("More than 4", 1, 5),
        ("5 or more", 2, 5),
        ("5+", 2, 5),
        ("Yli 4", 6, 5),
        ("4より多い", 6, 5),
        ("5 - Don't know", 3, None),
        ("99 kieltäytyi", 6, None),
        ("4 since I moved", 1, None),
        ("1OT", 6, None),
    ],
)
def test_an_open_end_is_a_step_of_its_own(answer, times, value):
    table = read_text("\n".join(["a,n", *(f"x,{n}" for n in [1, 2, 3, 4] * 30 + [answer] * times)]))
    assert table.column("n").numbers[-1] == pytest.approx(
        np.nan if value is None else value, nan_ok=True
    )
    assert any(notice.name == "open-ends" for notice in table.notices) == (value is not None)


@pytest.mark.parametrize("marked", [[], ["More than 4"]])
def test_open_ends_are_read_alike_in_the_fit_a_new_file_and_sql(tmp_path, marked):
    random = np.random.default_rng(0)
    answers = random.choice(["Less than 1", *"11223344", "More than 4"], 200)
    frame = pd.DataFrame({"glasses": answers, "x": random.normal(size=200).round(2)})
    frame.to_csv(source := tmp_path / "a.csv", index=False)
    result = kmeans_core.cluster(
        source, 5, columns=[*frame], scale="zscore", missing_values={"glasses": marked}
    )
    assert result.table.column("glasses").missing == np.isin(answers, marked).sum()
    kmeans_core.save(result, project := tmp_path / "a.kmeans")
    ends = frame.glasses.str.contains("than")
    frame[ends].to_csv(new := tmp_path / "ends.csv", index=False)
    kmeans_core.apply(project, new, out := tmp_path / "out.csv")
    assert pd.read_csv(out).cluster.tolist() == (result.labels[ends] + 1).tolist()
    assert kmeans_core.refresh(project, new).labels.tolist() == result.labels[ends].tolist()

    frame.to_sql("t", lite := sqlite3.connect(":memory:"), index=False)
    (duck := duckdb.connect()).register("t", frame)
    for dialect, database in (("sqlite", lite), ("duckdb", duck)):
        rows = database.execute(kmeans_core.sql(project, "t", dialect)).fetchall()
        assert [row[2] for row in rows] == (result.labels + 1).tolist()
        database.close()
