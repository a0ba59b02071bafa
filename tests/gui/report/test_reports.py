"""Every format of the report, read back and compared with pandas."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtTest import QTest

from kmeans_core import UserError, cluster, refresh
from kmeans_core.methods.catalog import METHODS
from kmeans_core.present.report.blocks import Report, Section
from kmeans_core.present.report.references import REFERENCES
from kmeans_core.run.findings import Findings
from kmeans_core.run.looks import Look
from kmeans_gui.base.assets import resource
from kmeans_gui.dialogs.export import FILES
from kmeans_gui.report.formats import REPORT_FORMATS
from kmeans_gui.report.headless import write_report
from tests.gui.report_files import SUFFIXES, books_of, cells_of, pages_of, slides_of, text_of
from tests.gui.shaping_driver import Shaper

AWKWARD = ["=1+1", "{=A1}", "<b>Tom & Jo</b>", "https://a.example/x"]


@pytest.fixture(scope="module")
def customers():
    random, group = np.random.default_rng(1), np.repeat([0, 1, 2, 3], [90, 60, 30, 20])
    return pd.DataFrame(
        {
            "customer_id": np.arange(1000, 1200),
            "spend": random.normal(np.array([50, 150, 300, 900])[group], 8).round(2),
            "visits": random.normal(np.array([9, 30, 12, 40])[group], 1).round(1),
            "churned": np.where(random.random(200) < 0.7 - 0.2 * group, "Yes", "No"),
        }
    )


@pytest.fixture(scope="module")
def findings(application, customers):
    return Findings(cluster(customers, 4, columns=["spend", "visits"]))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_tells_the_same_story(findings, customers, tmp_path, suffix):
    path = tmp_path / f"r{suffix}"
    write_report(findings, path, title="Our segments", outcome="CHURNED", sections=["all"])
    groups = customers.assign(left=customers.churned == "Yes").groupby(findings.result.labels)
    shares, rates = groups.spend.sum() / customers.spend.sum(), groups.left.mean()
    story = [
        "Our segments",
        f"10% of customers make {shares[3]:.0%} of spend",
        f"highest in “{findings.result.names[rates.idxmax()]}”: {rates.max():.1%}"
        if suffix == ".pptx"
        else f"highest in cluster {rates.idxmax() + 1}, at {rates.max():.1%}",
        *findings.result.names,
    ]
    words = text_of(path)
    first = pages_of(path)[0] if suffix == ".pdf" else words
    assert [part for part in story if part not in first] == []
    assert all(author in words for author in ("Hennig, C.", "Wilson, E.")) and "Holm" not in words


@pytest.mark.parametrize("form", REPORT_FORMATS, ids=lambda form: form.suffix)
def test_no_format_skips_a_block_that_it_does_not_know(application, form):
    report = Report("Title", "", "rows", [], [], [Section("New", "", ["a new kind"], "New")])
    with pytest.raises(AssertionError, match="a new kind"):
        form.write(report, {})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_users_text_stays_text(application, customers, tmp_path, suffix):
    table = customers.rename(columns={"visits": "=SUM(A1)"}).assign(
        spend=customers.spend.map("${:.2f}".format)
    )
    result = cluster(table, 4, columns=["spend", "=SUM(A1)"])
    result = result.with_looks([Look(name, "one\x07\x00\ntwo <i>") for name in AWKWARD])
    sections = ["overview", "outcome", "profile", "clusters", "table"]
    path = tmp_path / f"r{suffix}"
    write_report(result, path, title="=A1\x01<u>", sections=sections, outcome="spend")
    words = text_of(path)
    assert [part for part in (*AWKWARD, "=SUM(A1)", "two <i>", "<u>") if part not in words] == []
    if suffix in (".pptx", ".xlsx"):
        assert not [cell for cell in cells_of(path) if cell.data_type == "f" or cell.hyperlink]


def test_the_workbook_holds_real_numbers_and_charts(findings, customers, tmp_path):
    write_report(findings, path := tmp_path / "r.xlsx", table_style="mean")
    (book,) = books_of(path)
    rows = {row[0]: row[1:5] for row in book["Profile table"].values}
    spend = customers.spend.groupby(findings.result.labels)
    assert rows["spend, mean"] == pytest.approx(spend.mean().tolist())
    assert rows["spend, SD"] == pytest.approx(spend.std().tolist())
    assert rows["Share of customers"] == pytest.approx([0.45, 0.3, 0.15, 0.1])
    assert len(book["Overview"]._charts) == len(book["Profile chart"]._charts) == 1


def test_twelve_clusters_fit_on_the_first_page(application, customers, tmp_path):
    result = cluster(customers, 12, columns=["spend", "visits"])
    result = result.renamed({i: f"The segment with the letter {chr(65 + i)}" for i in range(12)})
    write_report(result, path := tmp_path / "r.pdf", sections=["overview", "clusters", "table"])
    pages = pages_of(path)
    assert all(name in pages[0] for name in result.names)
    assert pages[-1].endswith(f"{len(pages)} of {len(pages)}") and len(pages[-1]) > 400


def test_a_large_tree_is_divided_over_slides(application, tmp_path):
    table = tmp_path / "even.csv"
    pd.DataFrame(np.random.default_rng(0).random((1500, 3)), columns=[*"abc"]).to_csv(table)
    write_report(cluster(table, 12, columns=[*"abc"]), tmp_path / "r.pptx", sections=["tree"])
    _, *parts = slides_of(tmp_path / "r.pptx")
    assert len(parts) > 1 and "? Yes." in parts[0] and "? No." in parts[-1]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_one_cluster_makes_a_report(application, customers, tmp_path, suffix):
    result = cluster(customers[:30], 1, columns=["spend"], k_max=2)
    write_report(result, path := tmp_path / f"r{suffix}", outcome="churned", table_style="median")
    assert f"are in one {'segment' if suffix == '.pptx' else 'cluster'}" in text_of(path)


def test_a_refreshed_result_says_who_moved_and_that_nothing_was_fitted(
    findings, customers, tmp_path
):
    later = customers.copy()
    later.loc[:9, ["spend", "visits"]] = 900, 40
    result = refresh(findings.result, later, id="customer_id")
    for suffix in (".pdf", ".pptx"):
        write_report(result, path := tmp_path / f"r{suffix}", sections=["changes", "methods"])
        words = text_of(path)
        assert "10 of 200 customers changed cluster" in words and "Nothing was fitted" in words


def test_order_lines_become_a_deck_and_lists_in_twenty_gestures(studio, tmp_path):
    def choose(name, key):
        shaper.gestures += 5  # the tool bar's button, two for the list, Enter, and Save
        return lambda dialog: studio.pick(getattr(dialog, name), key)

    studio.open(resource("samples/orders_synthetic.csv"))
    shaper = Shaper(studio)
    shaper.gestures += 2  # Open, and the file
    shaper.show()
    shaper.cell(0, "Country", "Keep only United Kingdom")
    shaper.header("Quantity", "Keep only rows above 0")
    shaper.notice("repeating-id", "One row per CustomerID")
    studio.act("Report", choose("format", ".pptx"), tmp_path / "deck")
    studio.act("Export", choose("files", FILES), tmp_path / "list")
    assert shaper.gestures <= 20
    assert "of customers make" in slides_of(tmp_path / "deck.pptx")[1]
    lists = sorted(tmp_path.glob("list_[0-9]*.csv"))
    assert [len(pd.read_csv(file)) for file in lists] == [*studio.result.sizes]


def test_every_paper_that_a_method_cites_is_listed():
    for method in METHODS.values():
        for author in (*method.papers, *method.k_papers):
            assert author in REFERENCES and author in method.description + method.k_criterion


def test_a_report_never_replaces_its_table(application, customers, tmp_path):
    customers.to_excel(source := tmp_path / "customers.xlsx", index=False)
    before = source.read_bytes()
    with pytest.raises(UserError, match="table came from"):
        write_report(cluster(source, 2), source)
    assert source.read_bytes() == before


def test_a_report_from_the_command_line(application, cli, customers, tmp_path):
    customers.to_csv(source := tmp_path / "c.csv", index=False)
    words = ["cluster", source, "-k", 2, "--report", tmp_path / "r.pptx", "--title", "Q3"]
    assert cli(*words, "--sections", "overveiw").status == 2
    assert "outcome" in cli(*words, "--outcome", "customer_id").err
    assert cli(*words, "--sections", "overview").status == 0
    assert len(slides := slides_of(tmp_path / "r.pptx")) == 4 and slides[0].startswith("Q3")


def test_the_dialog_takes_a_title_a_format_and_sections(penguins, opened, tmp_path):
    def choose(dialog):
        QTest.keyClicks(dialog.title, "Birds")
        penguins.pick(dialog.format, ".pptx")
        for key, box in dialog.sections.items():
            box.setChecked(key == "clusters")

    penguins.act("Report", choose, tmp_path / "first")
    penguins.act("Report", tmp_path / "second")  # the choices are kept
    for name in ("first", "second"):
        slides = slides_of(tmp_path / f"{name}.pptx")
        assert slides[0].startswith("Birds") and len(slides) == 1 + penguins.result.k
    penguins.press_notice("done", "Open it")
    assert opened == [(tmp_path / "second.pptx").as_posix()]
