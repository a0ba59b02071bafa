"""Tests the typing tool by filling in its workbooks and having LibreOffice recalculate them."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import kmeans_core
from kmeans_cli.main import main
from kmeans_core import UserError
from kmeans_core.base.progress import SILENT
from kmeans_core.numerics.stepwise import ClusterMoments
from kmeans_core.present.typing_workbook import FORM_FIRST_ROW, LIST_HEADING_ROW, write_typing_tool
from kmeans_core.store.typing_tool.versions import find_versions

RATINGS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
TOWNS = np.array(["=1+1", "A*", 'Say "hi" {0}', "Über"])
ORDERS = {"mood": RATINGS.tolist()}
NUMBERS, ITEMS = ["spend", "change", "age"], ["q1", "q2", "q3", "q4"]
LISTED = 50  # the rows of each table that are pasted into its workbook


def people(seed, n=240):
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n)
    frame = pd.DataFrame({
        "spend": np.round(np.exp(rng.normal(3 + group, 0.7)), 2),
        "change": np.round(rng.normal(4 * (group == 1) - 2, 2), 2),
        "age": np.where(rng.random(n) < 0.05, 999, np.round(rng.normal(30 + 9 * group, 8))),
        "town": TOWNS[(group + rng.binomial(2, 0.3, n)) % 4],
        "owner": np.where(rng.random(n) < 0.2 + 0.3 * group, "Yes", "No"),
        "mood": RATINGS[np.clip(np.round(rng.normal(1 + group, 1)), 0, 4).astype(int)],
        "share": [f"{value:.1f}%" for value in rng.normal(30 + 10 * group, 6)],
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=n), "D"),
        "lat": rng.normal(50 + group, 1),
        "lon": rng.normal(4 - group, 1),
        **{
            item: np.clip(np.round(rng.normal(2 + (group + at) % 3, 1)), 1, 5)
            for at, item in enumerate(ITEMS)
        },
    })  # fmt: skip
    for name in ["spend", "town", "mood", "q2"]:
        frame.loc[rng.random(n) < 0.08, name] = None
    return frame


def random_settings(seed):
    rng = np.random.default_rng(seed)

    def one_of(*options):
        return options[rng.integers(len(options))]

    extra = rng.choice(["town", "owner", "mood", "share", "joined"], 3, replace=False).tolist()
    return {
        "columns": [*NUMBERS, *extra, *ITEMS],
        "missing_values": {"age": ["999"]},
        "orders": one_of(ORDERS, ORDERS, {}),
        "batteries": [ITEMS],
        "rating_level": one_of("keep", "remove"),
        "one_answer": one_of("keep", "skip"),
        "scale": one_of("clipped", "zscore", "robust", "range"),
        "missing": one_of("partial", "partial", "skip", "fill"),
        "distance": one_of("plain", "adapted", "decorrelated", "learned"),
        **one_of({"log": ["spend", "change"]}, {"sqrt": ["spend", "change"]}, {"log": []}),
        **one_of({}, {"merge": "1+2"}, {"split": [1]}, {"leave_out": [2]}, {"equal_sizes": True}),
    }


MIXES = [
    *map(random_settings, range(10)),
    {"columns": NUMBERS, "method": "mixture", "covariance": "full", "split": [1]},
    {"columns": [*NUMBERS, "town"], "method": "mixture", "covariance": "varying", "merge": "1+2"},
    {"columns": ["town", "owner", "mood", *ITEMS], "method": "classes", "orders": ORDERS},
    {"columns": ["spend", "change"], "method": "connected"},
    {"columns": ["lat", "lon"], "coordinates": ["lat", "lon"]},
]


def paste(path, frame, answers=()):
    """Paste the frame with its headings into the list, and type the answers into the form."""
    book = openpyxl.load_workbook(path)
    sheet = book["List"]
    left = next(cell.column for cell in sheet[LIST_HEADING_ROW] if cell.value == "Id")
    rows = [frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()]
    cells = [
        (sheet.cell(row, column), value)
        for row, values in enumerate(rows, LIST_HEADING_ROW)
        for column, value in enumerate(values, left)
    ]
    cells += [(book["One person"].cell(r, 2), v) for r, v in enumerate(answers, FORM_FIRST_ROW)]
    for cell, value in cells:
        if isinstance(value, str) and value.endswith("%"):
            value = float(value[:-1]) / 100
        cell.value = value
        if isinstance(value, str):
            cell.data_type = "s"
    book.save(path)


def sheets_of(path):
    book = CalamineWorkbook.from_path(path)
    return [
        book.get_sheet_by_name(n, load_merged_cells=False).to_python() for n in book.sheet_names
    ]


def recalculate(folder):
    """Return for each workbook its list's (segment, name, note) rows, and its form's segment."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    files = sorted(path.name for path in folder.glob("*.xlsx"))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    found = {}
    for name in files:
        form, rows, *_ = sheets_of(folder / "out" / name)
        found[name.removesuffix(".xlsx")] = [r[:3] for r in rows[LIST_HEADING_ROW:]], form[3][1]
    return found


def labels_by(version, result):
    model = version.saved.model
    placed, found = model.place(model.preparation.apply(result.table))
    return placed.for_all_rows(found.labels, -1)


ODD_ANSWERS = [
    ({"town": " über\u00a0", "mood": "AGREE"}, True, ""),
    ({"town": "A?"}, True, "This town was not seen in the fit"),
    ({"mood": "Agre"}, True, "mood was not understood. Placed without mood"),
    ({"spend": "n/a"}, True, "Placed without spend"),
    ({"spend": 1e7}, True, "spend is outside its usual range: check it."),
    ({"spend": "1,5"}, False, "No segment: spend must be a number, not text"),
    ({"mood": 4}, False, "No segment: mood must be one of its listed answers"),
    ({"spend": -1}, False, "too low for log"),
]


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    """Return the expected labels and names by workbook, and what LibreOffice made of each."""
    folder, expected = tmp_path_factory.mktemp("typing"), {}

    def write(name, versions, version, frame, labels):
        path = folder / f"{name}.xlsx"
        write_typing_tool(versions, version, path, list_rows=len(frame) + 1)
        first = frame.iloc[0].reindex(version.questions)
        paste(path, frame, first.where(first.notna(), None))
        expected[name] = labels, versions.result.names

    for seed, settings in enumerate([*MIXES, {"columns": NUMBERS, "method": "ward"}]):
        frame = people(seed)
        result = kmeans_core.cluster(frame, 3, names={1: "=2+2"}, **settings)
        versions = find_versions(result)
        assert versions.all[-1].is_full_model == (settings in MIXES)
        if settings in MIXES:
            write(f"full{seed}", versions, versions.all[-1], frame[:LISTED], result.labels)
        if seed % 5 == 0:
            short = versions.all[-2]
            write(f"short{seed}", versions, short, frame[:LISTED], labels_by(short, result))

    columns = ["spend", "town", "mood"]
    result = kmeans_core.cluster(people(0), 3, columns=columns, log=["spend"], orders=ORDERS)
    versions, usual = find_versions(result), {"spend": 50, "town": "Über", "mood": "Agree"}
    odd = pd.DataFrame([usual | odd for odd, _, _ in ODD_ANSWERS]).assign(other=1)
    write("odd", versions, versions.all[-1], odd, None)
    write("headless", versions, versions.all[-1], odd.rename(columns={"mood": "Mood 2"}), None)
    return expected, recalculate(folder)


def test_recalculated_workbooks_give_the_apps_labels(recalculated):
    expected, found = recalculated
    for name, (labels, names) in expected.items():
        if labels is not None:
            rows, form = found[name]
            wanted = [[at + 1, names[at]] if at >= 0 else ["", ""] for at in labels[:LISTED]]
            assert [row[:2] for row in rows[:LISTED]] == wanted, name
            assert all(note for segment, _, note in rows[:LISTED] if not segment), name
            assert form == "{}  {}".format(*wanted[0]).strip(), name
            assert not any(map(any, rows[LISTED:])), name


def test_odd_answers_are_flagged(recalculated):
    rows = recalculated[1]["odd"][0]
    for (answer, is_placed, words), (segment, _, note) in zip(ODD_ANSWERS, rows, strict=False):
        assert bool(segment) == is_placed, answer
        assert words in note if words else not note, (answer, note)


def test_a_list_without_a_questions_heading_gets_no_segments(recalculated):
    assert recalculated[1]["headless"][0][0] == [
        "",
        "",
        "No segment: one column must be headed mood",
    ]


def test_the_discriminant_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 2000, p=[0.6, 0.3, 0.1])
    points = rng.normal(size=(2000, 4)) + np.outer(labels, [0, 1, 0, 2])
    moments = ClusterMoments.of(points, labels, np.ones(2000), 3)
    assert moments.forward_order([slice(i, i + 1) for i in range(4)], 2, SILENT) == [3, 1]
    matrix, centers, prices = moments.classifier(np.arange(4))
    ours = (np.square((points @ matrix)[:, None] - centers).sum(axis=2) + prices).argmin(axis=1)
    assert (ours == LinearDiscriminantAnalysis().fit(points, labels).predict(points)).mean() > 0.995


def test_labels_that_no_question_predicts_get_the_hit_rate_of_chance():
    rng = np.random.default_rng(0)
    result = kmeans_core.cluster(rng.normal(size=(120, 80)), 2, distance="plain")
    random = replace(result.assignment, labels=rng.permutation(np.arange(120) % 2))
    assert find_versions(replace(result, assignment=random)).all[19].hit_rate < 0.65


@pytest.mark.parametrize(
    "settings",
    [{"method": "spectral", "merge": "1+2"}, {"method": "bayesian"}, {"row_weight": "q1"}],
)
def test_held_out_hit_rates_lie_a_little_below_those_on_the_fitted_rows(settings):
    result = kmeans_core.cluster(people(1), 3, columns=["spend", "change", "share"], **settings)
    for locked in (result, kmeans_core.lock(result)):
        for version in find_versions(locked).all:
            hits = (labels_by(version, locked) == locked.labels)[locked.prepared.rows]
            rate = np.average(hits, weights=locked.prepared.weights)
            assert rate - 0.1 < version.hit_rate < rate + 0.02


def test_it_passes_the_privacy_gate_of_a_model_file(tmp_path):
    frame, path = people(0), tmp_path / "tool.xlsx"
    frame.loc[:1, "town"] = "Tinyville"
    result = kmeans_core.cluster(frame, 3, columns=["spend", "town", "change"], distance="plain")
    for questions in (2, "all"):
        kmeans_core.typing_tool(result, path, questions)
        texts = str(sheets_of(path))
        assert "tinyville" not in texts.lower()
    assert "Über" in texts
    path.unlink()
    for method in ("kmeans", "ward"):
        with pytest.raises(UserError, match=r"fewer than 5|only"):
            kmeans_core.cluster(frame[:14], 4, columns=NUMBERS, method=method, typing_tool=path)
    assert not path.exists()


def test_the_command_line_shows_the_hit_rates_and_keeps_the_source(tmp_path, capsys):
    source, path = tmp_path / "people.xlsx", tmp_path / "tool.xlsx"
    people(0)[NUMBERS].to_excel(source, index=False)
    command = ["cluster", str(source), "-k", "3", "--columns", *NUMBERS, "--typing-tool"]
    assert main([*command, str(path), "--questions", "2", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)["typing_tool"]
    assert (len(record["questions"]), record["hit_rates"]["3"]) == (2, 1)
    assert main([*command, str(path), "--questions", "9"]) != 0
    assert "1 to 3 questions" in capsys.readouterr().err
    before = source.read_bytes()
    assert main([*command, str(source)]) != 0
    assert source.read_bytes() == before


def test_skipped_questions_do_not_cost_a_latent_class_its_hits():
    rng = np.random.default_rng(0)
    is_user = np.arange(300) < 150
    frame = pd.DataFrame({
        f"q{n}": np.where(is_user ^ (rng.random(300) < 0.05), "often", "never") for n in range(6)
    })  # fmt: skip
    frame.loc[200:, "q2":] = None
    result = kmeans_core.cluster(frame, 2, method="classes", columns=[*frame])
    assert result.rows_used == 300
    assert min(version.hit_rate for version in find_versions(result).all) > 0.9
