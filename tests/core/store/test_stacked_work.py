"""Stacked files are clustered, saved, labelled and appended to as one file is."""

import json

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_cli.main import main
from kmeans_core.base.notices import UserError
from kmeans_core.present.command_line import command_for
from kmeans_core.run.auto.sample_table import part_of
from kmeans_core.run.clusterer import run
from kmeans_core.tables.options import ReadOptions
from tests.shells import words_of

PER_CUSTOMER = {"per": "Customer", "summary": ["Spend=sum(Paid)", "Last=days_since(max(Day))"]}


@pytest.fixture
def months(tmp_path):
    """Return three monthly files, the second written the German way, and all lines in one."""
    random, frames, paths = np.random.default_rng(0), [], []
    for number in (1, 2, 3):
        who = random.integers(100, 180, 90)
        days = pd.Timestamp(2024, number, 1) + pd.to_timedelta(np.arange(90) % 28, "D")
        paid = (random.normal(20, 2, 90) + 300 * (who % 2)).round(2)
        frames.append(pd.DataFrame({"Customer": who, "Day": days, "Paid": paid}))
        paths.append(tmp_path / f"month {number}.csv")
        german = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"} if number == 2 else {}
        frames[-1].to_csv(paths[-1], index=False, **german)
    pd.concat(frames).to_csv(tmp_path / "all.csv", index=False)
    return paths, tmp_path / "all.csv"


def spend(result):
    table = result.table
    return dict(zip(table.column("Customer").numbers, table.column("Spend").numbers, strict=True))


@pytest.mark.parametrize("sample", [None, 100])
def test_a_list_of_files_gives_the_clusters_of_one_file(months, tmp_path, sample):
    paths, whole = months
    reading = ReadOptions(sample=sample)
    one, many = (kmeans_core.cluster(d, 2, reading=reading, **PER_CUSTOMER) for d in (whole, paths))
    assert spend(many) == pytest.approx(spend(one)) and (many.labels == one.labels).all()
    kmeans_core.save(many, tmp_path / "p.kmeans")
    loaded = kmeans_core.load(tmp_path / "p.kmeans")
    assert loaded.source.input == many.source.input
    assert loaded.source.column("Paid").style == many.source.column("Paid").style
    assert kmeans_core.apply(loaded, paths, tmp_path / "out.parquet").sizes == one.model.sizes


def test_source_is_not_clustered_on_even_among_categories(tmp_path):
    random = np.random.default_rng(0)
    for name, shares in (("Low", [0.9, 0.1]), ("High", [0.1, 0.9])):
        answers = {key: random.choice(["red", "blue"], 80, p=shares) for key in "abcd"}
        pd.DataFrame(answers).to_csv(tmp_path / f"{name}.csv", index=False)
    assert [choice.name for choice in kmeans_core.cluster(tmp_path, 2).recipe.used] == [*"abcd"]


def test_the_copied_command_repeats_the_run_and_exports_every_line(months, tmp_path):
    result = kmeans_core.cluster(months[0], 2, reading=ReadOptions(sample=100))
    assert not main([*words_of(command_for(result))[1:], "-o", str(tmp_path / "out.csv")])
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert written["Source"].value_counts().tolist() == [90, 90, 90]
    assert written["Day"][90] == "01.02.2024" and written["cluster"].notna().all()


def test_appending_needs_no_earlier_file_and_loses_no_customer(months, tmp_path, capsys):
    (first, second, third), whole = months
    project, later = str(tmp_path / "p.kmeans"), str(tmp_path / "later.kmeans")
    kmeans_core.save(kmeans_core.cluster([first, second], 2, **PER_CUSTOMER), project)
    first.unlink(), second.unlink()

    def refresh(*words):
        assert not main(["refresh", *words, "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out)["gone"], printed.err

    gone, told = refresh(project, str(third))
    assert gone > 0 and "--append" in told
    assert refresh(project, str(third), "--append", "--save", later)[0] == 0
    expected = pd.read_csv(whole).groupby("Customer")["Paid"].sum().to_dict()
    assert spend(kmeans_core.load(later)) == pytest.approx(expected)
    words = words_of(command_for(kmeans_core.refresh(project, third, append=True)))
    assert words[1:5] == ["refresh", project, str(third), "--append"]
    with pytest.raises(UserError, match="there already"):
        kmeans_core.refresh(later, third, append=True)
    with pytest.raises(UserError, match="lacks the column Paid"):
        kmeans_core.refresh(later, pd.read_csv(third).drop(columns="Paid"), append=True)


def test_rows_of_overlapping_files_are_counted_once_also_after_appending(months):
    (first, second, third), whole = months
    lines = pd.read_csv(whole)
    lines[70:180].to_csv(second, index=False)

    def offers(result):
        return [f for n in result.table.notices if n.name == "shared-rows" for f in n.fixes]

    lined = kmeans_core.cluster([first, second], 2)
    assert offers(lined)
    few = part_of(lined.table, lined.recipe, np.arange(50))  # as Auto's trials cut it
    assert run(few, lined.recipe).table.n_rows == 50
    (fix,) = offers(kmeans_core.cluster([first, second], 2, **PER_CUSTOMER))
    once = kmeans_core.cluster([first, second], 2, **fix.changes)
    assert spend(once) == pytest.approx(lines[:180].groupby("Customer").Paid.sum().to_dict())
    assert "shared-rows" not in [notice.name for notice in once.table.notices]
    later = kmeans_core.refresh(once, third, append=True)
    assert spend(later) == pytest.approx(lines.groupby("Customer").Paid.sum().to_dict())


def test_appending_to_a_sample_reads_all_files_again(months):
    (first, second, third), whole = months
    before = kmeans_core.cluster([first, second], 2, reading=ReadOptions(sample=50), **PER_CUSTOMER)
    expected = pd.read_csv(whole).groupby("Customer")["Paid"].sum().to_dict()
    assert spend(kmeans_core.refresh(before, third, append=True)) == pytest.approx(expected)
    with pytest.raises(UserError, match="given twice"):
        kmeans_core.refresh(before, second, append=True)
    first.unlink()
    with pytest.raises(UserError, match="Put the files back"):
        kmeans_core.refresh(before, third, append=True)
