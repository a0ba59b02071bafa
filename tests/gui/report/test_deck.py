"""The deck for a director, read back with python-pptx and compared with pandas."""

import zipfile
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation
from pptx.util import Pt

from kmeans_core import UserError, cluster, export, refresh
from kmeans_gui.dialogs.report import CHOOSE_TEMPLATE
from kmeans_gui.report.headless import write_report
from tests.gui.report_files import slides_of, text_of

NAMES = {0: "Browsers", 1: "Regulars", 2: "Splurgers", 3: "Devotees"}


@pytest.fixture(scope="module")
def customers():
    random, group = np.random.default_rng(1), np.repeat([0, 1, 2, 3], [90, 60, 30, 20])
    return pd.DataFrame(
        {
            "customer_id": np.arange(1000, 1200),
            "spend": random.normal(np.array([50, 150, 300, 900])[group], 8).round(2),
            "visits": random.normal(np.array([9, 30, 12, 40])[group], 1).round(1),
            "region": np.where(random.random(200) < np.where(group == 1, 0.9, 0.2), "east", "west"),
            "balance": random.normal(np.where(group == 1, -30, 5), 20).round(1),
            "noise": random.normal(50, 10, 200).round(1),
            "churned": np.where(random.random(200) < 0.7 - 0.2 * group, "Yes", "No"),
        }
    )


@pytest.fixture(scope="module")
def result(customers):
    return cluster(customers, 4, columns=["spend", "visits"]).renamed(NAMES)


@pytest.fixture(scope="module")
def later(customers):
    """Ten Browsers become Devotees, and two become Splurgers."""
    frame = customers.copy()
    frame.loc[:9, ["spend", "visits"]] = 900, 40
    frame.loc[10:11, ["spend", "visits"]] = 300, 12
    return frame


@pytest.fixture(scope="module")
def moved(result, later):
    return refresh(result, later, id="customer_id")


@pytest.fixture(scope="module")
def deck(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("deck") / "r.pptx"
    write_report(result, path, outcome="churned")
    return Presentation(path)


@pytest.fixture
def template(tmp_path):
    """A 4:3 template with a low title, a logo beside the content, and a slide of its own."""
    file = Presentation()
    title, body, *_ = file.slide_master.placeholders
    title.left, title.top, title.width, title.height = Pt(30), Pt(60), Pt(660), Pt(70)
    body.left, body.top, body.width, body.height = Pt(30), Pt(120), Pt(660), Pt(370)
    old = file.slides.add_slide(file.slide_layouts[1])
    old.shapes.title.text = old.notes_slide.notes_text_frame.text = "Last year's secret"
    logo = old.shapes.add_shape(1, Pt(640), Pt(0), Pt(80), Pt(540))
    file.slide_master.shapes._spTree.append(deepcopy(logo.element))
    file.save(path := tmp_path / "company.pptx")
    return path


def titles_of(deck):
    return [slide.shapes.title.text for slide in deck.slides]


def bars_of(slide):
    """Each chart of a slide, as its bars' values by their labels."""
    plots = (shape.chart.plots[0] for shape in slide.shapes if shape.has_chart)
    return [dict(zip(plot.categories, plot.series[0].values, strict=True)) for plot in plots]


def about_of(shape):
    return shape.element.xpath("*/p:cNvPr")[0].get("descr", "")


def test_every_title_names_a_segment_and_no_slide_is_technical(deck):
    _, *titles = titles_of(deck)
    assert len(deck.slides) <= 8 + len(NAMES)
    assert [t for t in titles if not any(name in t for name in NAMES.values())] == [titles[-1]]
    assert titles[-1].endswith("distinct groups, and they come back unchanged in every test")
    assert not [title for title in titles if "cluster" in title.lower() or "Methods" in title]


def test_the_opening_chart_holds_the_shares(deck, result, customers):
    rows, spend = bars_of(deck.slides[1])
    totals = customers.spend.groupby(result.labels).sum()
    assert rows == pytest.approx(dict(zip(NAMES.values(), [0.45, 0.3, 0.15, 0.1], strict=True)))
    assert [*spend.values()] == pytest.approx((totals / totals.sum()).tolist())


def test_a_segment_is_indexed_against_all_in_unclustered_columns_too(deck, result, customers):
    slide = next(s for s in deck.slides if s.shapes.title.text.startswith("“Regulars”"))
    own, cut = customers[result.labels == 1], round(customers.balance.mean(), 1)

    def index(measure):
        return 100 * measure(own).mean() / measure(customers).mean()

    defining, describing = bars_of(slide)
    expected = {"spend": index(lambda t: t.spend), "visits": index(lambda t: t.visits)}
    assert defining == pytest.approx(expected)
    # A mean that can be negative has no ratio, so it becomes a share. Noise is not listed.
    assert describing == pytest.approx(
        {
            "region: east": index(lambda t: t.region == "east"),
            f"balance: under {cut}": index(lambda t: t.balance < cut),
        }
    )


def test_bars_start_at_zero_show_their_own_values_and_have_alt_text(deck):
    frames = [shape for slide in deck.slides for shape in slide.shapes if shape.has_chart]
    assert len(frames) >= 8
    for frame in frames:
        chart, plot = frame.chart, frame.chart.plots[0]
        assert chart.value_axis.minimum_scale == 0 and plot.series[0].data_labels.show_value
        assert not chart._chartSpace.xpath(".//c:dLbl")  # no label with a text of its own
        assert all(name in about_of(frame) for name in plot.categories)


def test_a_continuum_is_called_one(tmp_path):
    cloud = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[*"abc"])
    write_report(cluster(cloud, 4, columns=[*"abc"]), path := tmp_path / "r.pptx")
    _, opening, *_, last = slides_of(path)
    assert "bands of a continuum" in opening and "bands of a continuum" in last
    assert "steady" in opening and "random data" not in text_of(path)


def test_the_appendix_comes_when_it_is_asked_for(result, tmp_path):
    write_report(result, path := tmp_path / "r.pptx", sections=["clusters", "methods"])
    titles = titles_of(Presentation(path))
    assert titles[5:7] == ["Appendix", "Methods"]


@pytest.mark.parametrize("k", [12, 20])
def test_many_long_names_stay_inside_the_template(customers, template, tmp_path, k):
    names = {i: f"Established households that wait for discount {i:02}" for i in range(k)}
    result = cluster(customers, k, columns=["spend", "visits"]).renamed(names)
    sections = ["overview", "outcome", "profile"] + ["clusters"] * (k == 12)
    path = tmp_path / "r.pptx"
    write_report(result, path, template=template, outcome="churned", sections=sections)
    deck = Presentation(path)
    assert len(deck.slides) == (6 + k if k == 12 else 6)
    for slide in [*deck.slides][1:]:
        for shape in (shape for shape in slide.shapes if not shape.is_placeholder):
            assert Pt(130) <= shape.top <= shape.top + shape.height <= Pt(491)
            assert Pt(30) <= shape.left <= shape.left + shape.width <= Pt(640)
    opening = slides_of(path)[1]
    assert sum(name in opening for name in names.values()) == min(k, 14)
    assert ("Not shown: 6 smaller segments" in opening) == (k == 20)


def test_a_template_gives_its_design_and_none_of_its_slides(result, template, tmp_path):
    potx = tmp_path / "company.potx"
    with zipfile.ZipFile(template) as source, zipfile.ZipFile(potx, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"presentation.main", b"template.main"))
    write_report(result, path := tmp_path / "r.pptx", template=potx, sections=["overview"])
    deck = Presentation(path)
    assert (deck.slide_width, deck.slide_height) == (Pt(720), Pt(540))
    assert [s.slide_layout.name for s in deck.slides] == ["Title Slide", *["Title Only"] * 3]
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert not [name for name, data in parts.items() if b"secret" in data or "thumbnail" in name]
    own = b"".join(
        d for name, d in parts.items() if name.startswith(("ppt/slides/", "ppt/charts/"))
    )
    assert b"srgbClr" not in own and b"typeface" not in own and b'"accent4"' in own


def test_a_bad_template_is_refused_before_anything_is_written(cli, customers, template, tmp_path):
    customers.to_csv(source := tmp_path / "c.csv", index=False)
    customers.to_excel(tmp_path / "book.xlsx")
    (tmp_path / "cut.pptx").write_bytes(template.read_bytes()[:9_000])
    (tmp_path / "old.ppt").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    bare = Presentation()
    for layout in [each for each in bare.slide_layouts if each.name != "Blank"]:
        bare.slide_layouts.remove(layout)
    bare.save(tmp_path / "bare.pptx")
    for name, report, words in [
        ("missing.pptx", "r.pptx", "cannot be opened"),
        ("c.csv", "r.pptx", "is no PowerPoint file"),
        ("book.xlsx", "r.pptx", "is no PowerPoint file"),
        ("cut.pptx", "r.pptx", "damaged"),
        ("old.ppt", "r.pptx", "old Office format"),
        ("bare.pptx", "r.pptx", "no layout with a title"),
        (template.name, "r.pdf", "must end in .pptx"),
        (template.name, template.name, "would replace their template"),
    ]:
        files = ["--template", tmp_path / name, "--report", tmp_path / report]
        refused = cli("cluster", source, "-k", 2, "-o", tmp_path / "out.csv", *files)
        assert refused.status == 2 and words in refused.err, name
    assert "Add --report" in cli("cluster", source, "--template", template).err
    assert not (tmp_path / "out.csv").exists()


def test_who_moved_has_names_and_hides_the_moves_of_a_few(moved, tmp_path):
    write_report(moved, path := tmp_path / "r.pptx", sections=["changes"])
    _, slide = Presentation(path).slides
    assert slide.shapes.title.text.endswith("10 customers went from “Browsers” to “Devotees”")
    (about,) = filter(None, map(about_of, slide.shapes))
    assert about.endswith("who changed segment. 10 from Browsers to Devotees")
    assert "12 of the 200 customers" in text_of(path) and "Splurgers (32)" in text_of(path)


def test_without_an_id_the_shares_are_compared(result, later, tmp_path):
    write_report(refresh(result, later, id=""), path := tmp_path / "r.pptx", sections=["changes"])
    assert "“Browsers”: from 45% to 39% of customers" in titles_of(Presentation(path))[1]


def test_an_earlier_name_that_rests_on_a_few_people_is_not_shown(customers, tmp_path):
    before = customers.assign(spend=customers.spend.mask(customers.index < 2, 90_000))
    first = cluster(before, 3, columns=["spend"], log=[], scale="zscore").renamed({2: "The Roths"})
    assert first.sizes[2] == 2
    result = refresh(first, customers, id="customer_id", refit=True).renamed({})
    write_report(result, path := tmp_path / "r.pptx", sections=["changes", "firmness"])
    assert "Roths" not in text_of(path)


def test_the_list_of_movers_has_both_names(cli, result, moved, later, tmp_path):
    export(moved, path := tmp_path / "movers.csv", only_moved=True, keep_columns=["customer_id"])
    movers = pd.read_csv(path)
    assert movers.customer_id.tolist() == [*range(1000, 1012)]
    assert set(movers.cluster_previous_name) == {"Browsers"}
    assert movers.cluster_name.tolist() == ["Devotees"] * 10 + ["Splurgers"] * 2
    with pytest.raises(UserError, match="take new data"):
        export(result, path, only_moved=True)


def test_a_refresh_writes_the_deck_and_the_list(cli, customers, later, tmp_path):
    customers.to_csv(first := tmp_path / "q1.csv", index=False)
    later.to_csv(second := tmp_path / "q2.csv", index=False)
    project = tmp_path / "p.kmeans"
    cli("cluster", first, "-k", 4, "--columns", "spend", "visits", "--json", "--save", project)
    outputs = ["-o", tmp_path / "m.csv", "--only-moved", "--report", tmp_path / "r.pptx"]
    assert cli("refresh", project, second, *outputs, "--sections", "changes").status == 0
    assert len(pd.read_csv(tmp_path / "m.csv")) == 12
    assert "The largest move: 10 customers" in text_of(tmp_path / "r.pptx")


def test_the_window_starts_without_an_appendix_and_keeps_the_template(
    penguins, template, tmp_path, monkeypatch
):
    monkeypatch.setattr("kmeans_gui.dialogs.report.ask_which_to_open", lambda *_: template)

    def choose(dialog):
        assert dialog.sections["methods"].isChecked() and not dialog.template.isVisible()
        penguins.pick(dialog.format, ".pptx")
        assert not dialog.sections["methods"].isChecked() and dialog.template.isVisible()
        penguins.pick(dialog.template, CHOOSE_TEMPLATE)

    penguins.act("Report", choose, tmp_path / "first")
    penguins.act("Report", tmp_path / "second")
    deck = Presentation(tmp_path / "second.pptx")
    assert deck.slide_width == Pt(720) and len(deck.slides) <= 8 + penguins.result.k


def test_a_series_is_a_native_line_chart(tmp_path):
    random, slopes = np.random.default_rng(0), np.repeat([1, -1], 30)
    weeks = {f"week {n}": 50 + slopes * 4 * n + random.normal(size=60) for n in range(1, 9)}
    result = cluster(frame := pd.DataFrame(weeks), 2)
    write_report(result, path := tmp_path / "r.pptx", sections=["curves"])
    _, slide = Presentation(path).slides
    (chart,) = (shape.chart for shape in slide.shapes if shape.has_chart)
    drawn = np.array([line.values for line in chart.plots[0].series])
    assert drawn == pytest.approx(frame.groupby(result.labels).mean().to_numpy())


def test_a_segment_is_titled_by_its_share_of_the_total(deck, customers):
    share = customers.spend[-20:].sum() / customers.spend.sum()
    assert f"“Devotees”: 10% of customers, and {share:.0%} of spend" in titles_of(deck)
