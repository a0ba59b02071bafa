import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from kmeans_cli.main import main
from kmeans_core import cluster
from kmeans_core.present.command_line import command_for
from kmeans_core.present.shell_quoting import (
    STOP_PARSING,
    command_line,
    quoted_for_windows,
    with_findable_program,
    with_named_signs,
)
from kmeans_core.tables.options import ReadOptions
from kmeans_gui.base.assets import resource
from tests.references import REFERENCES
from tests.shells import words_of

PENGUINS = resource("samples/penguins.csv")


@pytest.mark.parametrize("known", REFERENCES, ids=lambda known: f"{known.file} {known.scale}")
def test_reference_results(cli, shared_data, known):
    logs = ["--log", *known.log] if known.log else ["--no-log"]
    found = cli(
        "cluster", shared_data / "real" / known.file, "--columns", *known.columns, *logs,
        "--scale", known.scale, "--missing", "skip", "-k", len(known.sizes), "--json",
    ).json  # fmt: skip
    assert found["cost"] == pytest.approx(known.cost, abs=0.006)
    assert [group["size"] for group in found["clusters"]] == known.sizes
    for index, mean in known.means.items():
        assert found["clusters"][index]["means"][known.column] == pytest.approx(mean, rel=0.002)


def test_inspect(cli):
    found = cli("inspect", PENGUINS, "--json").json
    assert found["rows"] == 344
    assert found["columns"][0] == {
        "name": "species",
        "kind": "category",
        "missing": 0,
        "mean": None,
    }
    assert found["columns"][5]["mean"] == pytest.approx(pd.read_csv(PENGUINS).body_mass_g.mean())
    assert "It holds dates, years or times" in cli("inspect", PENGUINS).out


def test_cluster_prints_verdict_rules_and_profiles_and_notes_apart(cli):
    done = cli("cluster", PENGUINS, "-k", 3, "--missing", "skip")
    assert all(words in done.out for words in ("Covers ", "species: Gentoo", "5,076"))
    assert "2 rows have no" in done.err and "--missing fill" in done.err
    assert "2 rows have no" not in done.out


def test_labels_alone_load_no_heavy_library(tmp_path):
    script = (
        "import sys; from kmeans_cli.main import main; main(sys.argv[1:]);"
        "print([m for m in ('pandas','sklearn','scipy','duckdb','PySide6') if m in sys.modules])"
    )
    arguments = ["cluster", PENGUINS, "-k", "3", "-o", tmp_path / "out.csv"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.stdout.endswith("[]\n") and "Covers" not in done.stdout
    labelled = pd.read_csv(tmp_path / "out.csv").dropna(subset="cluster")
    assert pd.crosstab(labelled.species, labelled.cluster).max().sum() > 0.97 * len(labelled)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cluster", "nowhere.csv"], "nowhere.csv"),
        (["cluster", PENGUINS, "--columns", "body_mass"], "body_mass_g"),
        (["cluster", PENGUINS, "-k", 0], "from 1 to"),
        (["cluster", PENGUINS, "-k", "three"], "three"),
        (["cluster", PENGUINS, "-k", 400], "342"),
        (["cluster", PENGUINS, "--weight", "body_mass_g"], "NAME=W"),
        (["cluster", PENGUINS, "--weight", "body_mass_g=-1"], "above 0"),
        (["cluster", PENGUINS, "--log", "year"], "not among"),
        (["cluster", PENGUINS, "--save", "penguins.csv"], ".kmeans"),
        (["cluster", PENGUINS, "-k", 2, "-o", "no/such/folder/out.csv"], "folder"),
        (["apply", PENGUINS, PENGUINS, "-o", "out.csv"], "penguins.csv"),
        ([], "COMMAND"),
    ],
)
def test_a_mistake_exits_2_with_one_line(cli, arguments, cause):
    done = cli(*arguments)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err


def test_the_source_is_replaced_only_when_asked(cli, tmp_path):
    source = tmp_path / "birds.csv"
    source.write_bytes(PENGUINS.read_bytes())
    refused = cli("cluster", source, "-k", 3, "-o", source)
    assert refused.status == 2 and "--overwrite-source" in refused.err
    assert source.read_bytes() == PENGUINS.read_bytes()
    assert cli("cluster", source, "-k", 3, "-o", source, "--overwrite-source").status == 0
    assert "cluster" in pd.read_csv(source)


def test_save_apply_and_sql(cli, tmp_path):
    project, first, second = (tmp_path / name for name in ("p.kmeans", "1.csv", "2.csv"))
    cli("cluster", PENGUINS, "-k", 3, "-o", first, "--save", project)
    assert "342 got a cluster" in cli("apply", project, PENGUINS, "-o", second).out
    assert pd.read_csv(first).cluster.equals(pd.read_csv(second).cluster)
    assert '"birds"' in cli("sql", project, "--table", "birds").out


def test_a_sample_is_explored_and_all_rows_are_exported(cli, tmp_path):
    out = tmp_path / "out.csv"
    assert (
        cli("cluster", PENGUINS, "--sample", 100, "-k", 3, "-o", out, "--json").json["rows"] == 100
    )
    assert pd.read_csv(out).cluster.count() == 342


def test_the_copied_command_repeats_the_run(cli, tmp_path):
    source, out = tmp_path / "odd name.csv", tmp_path / "out.csv"
    renamed = {"bill_length_mm": "-bill = 'length'", "body_mass_g": "mass ($)"}
    pd.read_csv(PENGUINS).rename(columns=renamed).to_csv(source, index=False, sep="\t")
    result = cluster(
        source, reading=ReadOptions(separator="\t"), columns=[*renamed.values(), "year"],
        log=["mass ($)"], weights={"-bill = 'length'": 2.5}, kinds={"year": "category"},
        missing_values={"mass ($)": ["3750"]}, scale="robust", seed=7, excluded_rows=(4, 9),
    )  # fmt: skip
    assert cli(*words_of(command_for(result))[1:], "-o", out).status == 0
    assert pd.read_csv(out).cluster.fillna(0).tolist() == (result.labels + 1).tolist()


def test_a_cell_cannot_steer_the_terminal(cli, tmp_path):
    (tmp_path / "t.csv").write_text("a\x1b[2Jb,c\n1,2\n3,5\n9,9\n")
    done = cli("cluster", tmp_path / "t.csv", "-k", 2)
    assert done.status == 0 and "\x1b" not in done.out + done.err


AWKWARD_WORDS = [
    "R&D",
    "age>65",
    "a|b^c",
    "two words",
    "a,b;(c)",
    'x = "R&D"',
    "C:\\my dir\\",
    "9%",
]


def test_words_are_quoted_for_windows():
    assert [
        *map(quoted_for_windows, ["-k", "C:\\a.csv", "R&D", "age>65", 'a "b"', "a b\\", ""])
    ] == [
        *("-k", "C:\\a.csv", '"R&D"', '"age>65"', '"a ""b"""', '"a b\\\\"', '""'),
    ]


def test_the_systems_own_shell_gives_the_words_back():
    given = [*AWKWARD_WORDS, "$5", "15%", "%PATH%"]
    _, *words = words_of(command_line("kmeans-cli", given))
    assert words == given


def test_signs_that_windows_shells_act_on_are_spelled_by_name(cli):
    name = 'Top 15% {percent} {brace} $5 "a" `b` “c” „d'
    words = with_named_signs(["cluster", str(PENGUINS), "-k", "2", "--name", f"1={name}", "--json"])
    assert set('%$`"“”„').isdisjoint("".join(words))
    assert json.loads(cli(*words).out)["clusters"][0]["name"] == name


def test_a_program_that_is_not_on_the_path_is_named_in_full(monkeypatch, tmp_path):
    program = shutil.which("kmeans-cli", path=Path(sys.executable).parent)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert words_of(with_findable_program("kmeans-cli inspect a.csv"))[0] == program
    monkeypatch.setenv("PATH", str(Path(program).parent))
    assert with_findable_program("kmeans-cli inspect a.csv") == "kmeans-cli inspect a.csv"


def test_powershells_word_to_stop_parsing_is_ignored(cli):
    assert cli(STOP_PARSING, "inspect", PENGUINS).status == 0


def test_a_report_does_not_replace_the_export(tmp_path, capsys):
    out = str(tmp_path / "out.xlsx")
    assert main(["cluster", str(PENGUINS), "-o", out, "--report", out]) == 2
    assert "Use two names" in capsys.readouterr().err
