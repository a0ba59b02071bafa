"""Reports, model files and queries show nothing that is true of fewer than five people."""

import os
import re

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core import UserError, cluster
from kmeans_core.base.progress import SILENT
from kmeans_core.present.report.content import describe
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.run.findings import Findings
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_table
from kmeans_gui.report.headless import write_report
from kmeans_gui.report.web_page import web_page_of
from tests.gui.report_files import text_of

SECRETS = re.compile(r"(?i)iceland|harpoon|ida\.roth|roth@|ida roth|85123|@example")
TOTALS = (Aggregate("Spend", "sum(Amount)"), Aggregate("Lines", "count()"))
PER_CUSTOMER = Summarise("Email", (*TOTALS, Aggregate("Home", "only(Country)")))


@pytest.fixture(scope="module")
def lines():
    """Each of 60 customers has six lines or more. All the `SECRETS` are the first one's."""
    random = np.random.default_rng(0)
    who = np.concatenate(
        [np.repeat(np.arange(60), 6), np.zeros(6, int), random.integers(0, 60, 50)]
    )
    frame = pd.DataFrame(
        {
            "Email": [f"user{n}@example.org" for n in who],
            "First": np.array(["Ida", "Bo", "Cy"])[who % 3],
            "Last": np.array(["Roth", "Lee", "Ek", "Wu", "Ng", "Oz", "Li"])[who % 7],
            "Country": np.array(["France", "Spain", "Italy"])[who % 3],
            "Product": random.choice(["Mug", "Lamp", "Rug"], len(who)),
            "Code": random.choice([10_001, 10_002], len(who)),
            "Amount": (20 + who % 2 * 60 + random.normal(0, 4, len(who))).round(2),
            "Items": random.integers(1, 9, len(who)),
        }
    )
    own = ["ida.roth@example.org", "Iceland", "Harpoon", 85_123]
    frame.loc[who == 0, ["Email", "Country", "Product", "Code"]] = own
    return frame


def handed_over(result, tmp_path):
    """The text of the report, and of the model file and the query unless they are refused."""
    report = describe(Disclosure(result, Findings(result), ViewState(), SILENT))
    page = web_page_of(report, dict.fromkeys(report.pictures, b"")).decode()
    try:
        save_model(result, tmp_path / "m.kmodel")
    except UserError:
        with pytest.raises(UserError, match="private query"):
            kmeans_core.sql(result, "lines")
        return [page]
    return [page, (tmp_path / "m.kmodel").read_text("utf-8"), kmeans_core.sql(result, "lines")]


def test_zscore_within_each_address_is_refused(cli, tmp_path, lines):
    lines.rename(columns={"Email": "To"}).to_csv(source := tmp_path / "emails.csv", index=False)
    options = [source, "-k", 2, "--add", "z=zscore(Amount, To)", "--columns", "Amount", "Items"]
    refused = cli("cluster", *options, "--save-model", tmp_path / "m.kmodel")
    assert "zscore(Amount, To) has a group of fewer than 5 people" in refused.err
    assert not (tmp_path / "m.kmodel").exists()
    cli("cluster", *options, "--save", project := tmp_path / "p.kmeans")
    assert "fewer than 5 people" in cli("sql", project, "--table", "t").err
    assert "SELECT" in cli("sql", project, "--table", "t", "--private").out


@pytest.mark.parametrize(
    "steps",
    [
        [Filter("Country <> 'Iceland'"), PER_CUSTOMER],
        [Filter("Product <> 'Harpoon' and Code <> 85123"), PER_CUSTOMER],
        [Filter("Email does not contain 'ida.roth'"), PER_CUSTOMER],
        [Filter("First & ' ' & Last <> 'Ida Roth'"), PER_CUSTOMER],
        [PER_CUSTOMER, Filter("not Home starts with 'Iceland'")],
        [Summarise("Email", (*TOTALS, Aggregate("Far", "if(only(Country) = 'Iceland', 1, 0)")))],
    ],
    ids=["country", "product", "address", "joined name", "after the summary", "in the summary"],
)
def test_one_customer_with_many_lines_is_one_person(lines, tmp_path, steps):
    (page,) = handed_over(cluster(lines, 2, steps=steps, columns=["Spend"], log=[]), tmp_path)
    assert not SECRETS.search(page) and "(rare value)" in page


def test_what_five_people_share_is_shown(lines, tmp_path):
    steps = [Filter("Country <> 'Spain' and Product does not contain 'amp'"), PER_CUSTOMER]
    texts = handed_over(cluster(lines, 2, steps=steps, columns=["Spend"], log=[]), tmp_path)
    assert len(texts) == 3 and all("spain" in text.lower() for text in texts)


def test_a_cluster_of_one_customers_lines_is_not_described(lines, tmp_path):
    frame = lines.assign(Amount=lines.Amount.mask(lines.Country == "Iceland", 7_654))
    result = cluster(frame, 3, columns=["Amount"], log=[], scale="zscore")
    assert min(result.sizes) >= 12
    (page,) = handed_over(result, tmp_path)
    assert not SECRETS.search(page) and "7,654" not in page


def disclosure_of(result, **view):
    return Disclosure(result, Findings(result), ViewState(**view), SILENT)


@pytest.mark.parametrize("edit", [{"merge": "2+3"}, {"leave_out": 3}])
def test_a_part_of_one_customers_lines_is_not_stored(lines, tmp_path, edit):
    frame = lines.assign(Amount=lines.Amount.mask(lines.Country == "Iceland", 7_654))
    result = cluster(frame, 3, columns=["Amount"], log=[], scale="zscore", **edit)
    with pytest.raises(UserError, match="merged or left out had fewer than 5 people"):
        save_model(result, tmp_path / "m.kmodel")
    save_model(cluster(lines, 3, columns=["Amount"], log=[], **edit), tmp_path / "m.kmodel")


def test_no_figure_or_dot_rests_on_one_customers_lines(lines):
    ida, random = lines.Country == "Iceland", np.random.default_rng(0)
    frame = lines.assign(
        Debt=np.where(
            ida, 7_654, np.where(lines.Amount > 50, random.normal(9, 1, len(ida)), np.nan)
        ),
        Fines=ida * 3,
        Far=np.where(ida, 900, random.normal(size=len(ida))),
    )
    result = cluster(frame, 2, columns=["Amount"], log=[])
    shown = disclosure_of(result, x="Amount", y="Far")
    profiles = {profile.column.name: profile for profile in shown._profiles}
    assert np.isnan(profiles["Debt"].means[result.labels[ida][0]]) and "Fines" not in profiles
    assert "rare values" not in profiles["Product"].levels
    assert np.array_equal(np.isnan(shown.axes[1].values), ida)


def test_no_rule_picks_out_one_customers_lines(lines):
    ida = lines.Country == "Iceland"
    # Her low amounts join the cluster of the high ones, by way of her many items.
    frame = lines.assign(Items=np.where(ida, 3, lines.Amount // 50 * (1 + lines.Items % 2)))
    frame.loc[ida, "Amount"] = 5
    frame.loc[~ida & (frame.Items == 0), "Items"] = lines.Items % 2
    result = cluster(frame, 2, columns=["Amount", "Items"], log=[], weights={"Items": 1.1})
    rows = np.arange(len(frame))

    def fewest_people(explanation):
        def in_leaves(node, own):
            if node.question is None:
                return [frame.Email[own].nunique()]
            holds = node.question.holds(own)
            return in_leaves(node.yes, own[holds]) + in_leaves(node.no, own[~holds])

        rules = (rule for own in explanation.rules for rule in own)
        hits = (np.all([each.holds(rows) for each in rule.conditions], axis=0) for rule in rules)
        return min(*in_leaves(explanation.tree, rows), *(frame.Email[h].nunique() for h in hits))

    assert fewest_people(Findings(result).explanation(SILENT)) == 1
    assert fewest_people(disclosure_of(result).explanation) >= 5


def test_one_customers_lines_do_not_set_the_usual_range(lines, tmp_path):
    many = pd.concat([lines, *[lines[lines.Country == "Iceland"].assign(Items=14)] * 4])
    result = cluster(many, 2, columns=["Amount", "Items"], log=[], weights={"Items": 0.01})
    save_model(result, tmp_path / "m.kmodel")
    assert load_model(tmp_path / "m.kmodel").columns[1].usual_range == (1, 8)


@pytest.mark.parametrize(("answer", "texts"), [("9 with harpoon", 1), ("More than 8", 3)])
def test_one_customers_answer_in_words_is_not_listed(lines, tmp_path, answer, texts):
    frame = lines.assign(Items=lines.Items.astype(str).mask(lines.Country == "Iceland", answer))
    result = cluster(frame, 2, columns=["Amount", "Items"], log=[])
    assert result.table.column("Items").numbers.max() == 9
    found = handed_over(result, tmp_path)
    assert len(found) == texts and not SECRETS.search(" ".join(found))


@pytest.mark.parametrize(
    ("steps", "texts"),
    [
        ([Filter("Country <> 'Iceland'"), PER_CUSTOMER], 1),
        ([Filter("Product does not contain 'harpoon'"), PER_CUSTOMER], 1),
        ([PER_CUSTOMER, Compute("z", "zscore(Spend, Home)")], 1),
        ([Filter("Country <> 'Spain'"), PER_CUSTOMER], 3),
    ],
    ids=["value", "part of a text", "unseen zscore group", "common value"],
)
def test_what_a_sample_lacks_counts_as_rare(lines, tmp_path, steps, texts):
    ida = lines.Country == "Iceland"
    maltese = lines[~ida][:5].assign(Country="Malta", Email=[f"{n}@example.org" for n in range(5)])
    usual, path, sample = lines[~ida], tmp_path / "lines.csv", ReadOptions(sample=150)
    rows = pd.concat([usual, lines[ida][:1], maltese], ignore_index=True)
    # Put the six odd lines where the seeded sample does not draw.
    rows.assign(Line=rows.index).to_csv(path, index=False)
    drawn = np.isin(rows.index, read_table(path, sample).column("Line").numbers)
    rows.iloc[np.argsort(np.argsort(~drawn, kind="stable"))].to_csv(path, index=False)
    assert len(read_table(path, sample).column("Country").categories()[1]) == 3
    result = cluster(path, 2, reading=sample, steps=steps, columns=["Spend"], log=[])
    found = handed_over(result, tmp_path)
    assert len(found) == texts and not SECRETS.search(" ".join(found))


ROW_STEPS = [
    Filter("Country <> 'Spain'"),
    Filter("Items > 1"),
    Filter("Country not in ('Italy', 'iceland')"),
    Filter("'Harpoon' <> Product"),
    Filter("left(Email, 8) <> 'ida.roth'"),
    Filter("Email does not end with 'roth@example.org'"),
    Compute("Kind", "if(Product contains 'harpoon', 'odd', Product)"),
    Compute("Land", "ifblank(Country, 'Iceland')"),
    Compute("z1", "zscore(Amount, Country)"),
    Compute("z2", "zscore(Amount, First)"),
    Compute("z3", "zscore(Items, Code, First)"),
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("KMEANS_TEST_SEEDS", "8"))))
def test_no_mix_of_steps_shows_a_rare_value(application, lines, tmp_path, seed):
    random = np.random.default_rng(seed)
    steps = [ROW_STEPS[i] for i in random.permutation(len(ROW_STEPS))[: seed % 3]]
    columns = ["Amount", "Items", random.choice(["Country", "Product"])]
    if random.random() < 0.6:
        later = [[], [Compute("z", "zscore(Spend, Home)")], [Filter("Lines > 1")]]
        steps += [PER_CUSTOMER, *later[random.integers(3)]]
        columns = ["Spend", "Lines", "Home"]
    used = [str(name) for name in columns[: random.integers(2, 4)]]
    result = cluster(lines, 2 + seed % 3, steps=steps, columns=used, log=[], distance="plain")
    path = tmp_path / f"r{('.pdf', '.pptx', '.xlsx')[seed // 2 % 3]}"
    write_report(result, path, sections=["all"])
    printed = text_of(path)
    assert "Amount" in printed
    for text in [*handed_over(result, tmp_path), printed]:
        assert not SECRETS.findall(text), steps
