"""Formulas and dates whose meaning has changed keep their values in files that were saved before.

In `older_formulas`, `dates` was saved in format 1 and the others in format 2, each with its export.
Never write these files anew.
"""

from pathlib import Path

import pytest

from kmeans_core import export
from kmeans_core.present.command_line import command_for
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.steps import Compute
from kmeans_core.shape.upgrade import upgraded_steps
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model
from kmeans_core.store.project import load_project, save_project
from tests.shells import words_of

FOLDER = Path(__file__).parent / "older_formulas"
every_file = pytest.mark.parametrize("name", ["rows", "people", "dates"])


def without_notes(rows):
    return [{key: cell for key, cell in row.items() if key != "cluster_note"} for row in rows]


@every_file
def test_a_project_keeps_every_value_also_when_saved_again(name, read_rows, tmp_path):
    project = load_project(FOLDER / f"{name}.kmeans")
    save_project(project, tmp_path / "again.kmeans")
    for opened in project, load_project(tmp_path / "again.kmeans"):
        export(opened.result, tmp_path / "out.csv")
        assert read_rows(tmp_path / "out.csv") == read_rows(FOLDER / f"{name}_labelled.csv")
        assert opened.recipe.steps == opened.result.recipe.steps


@every_file
@pytest.mark.parametrize("suffix", [".kmodel", ".kmeans"])
def test_a_model_gives_the_values_and_labels_that_it_gave(name, suffix, read_rows, tmp_path):
    apply_to_file(load_model(FOLDER / f"{name}{suffix}"), FOLDER / "rows.csv", tmp_path / "out.csv")
    expected = read_rows(FOLDER / f"{name}_labelled.csv")
    assert without_notes(read_rows(tmp_path / "out.csv")) == without_notes(expected)


def test_the_old_meaning_is_spelled_out():
    command = " ".join(words_of(command_for(load_project(FOLDER / "rows.kmeans").result)))
    for spelled in "-(Qty^2)", "5000%", "2024-04-01", "latest(Ends)", "legacy(if(Qty*Price-Paid":
        assert spelled in command


@pytest.mark.parametrize(
    "formula",
    ["A * B / 2", "A - B", "A^2", "T = 'Business'", "T starts with 'C'", "if(A > 1, T, 'x')"],
)
def test_a_formula_that_means_the_same_stays_as_it_was(formula):
    fields = [Field("A", "number"), Field("B", "number"), Field("T", "text")]
    assert upgraded_steps([Compute("New", formula)], fields, "") == [Compute("New", formula)]
