"""Every field of a recipe survives each way of repeating a run."""

import ast
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core.methods.catalog import METHODS
from kmeans_core.present.command_line import command_for
from kmeans_core.recipe.edits import LeaveOut, Merge, Renumber, Split
from kmeans_core.recipe.hand_moves import HandMove
from kmeans_core.recipe.recipe import SETTINGS, ColumnChoice, Recipe
from kmeans_core.recipe.words import differing_settings
from kmeans_core.run.clusterer import run
from kmeans_core.shape.steps import Compute, Filter
from kmeans_core.store.project import Project, load_project, save_project
from kmeans_core.tables.read import read_table
from tests.shells import words_of

RATINGS = ("q1", "-q2", "q3")
BASE = Recipe(
    (
        *(ColumnChoice(name, True) for name in ("age", "spend", *RATINGS, "size")),
        *(ColumnChoice(name) for name in ("people", "town")),
    ),
    k=4,
    batteries=(RATINGS[:2],),
    series=(("age", "spend"),),
)
# A value other than the base's for each field. A new field needs a line here.
SETTING_VALUES = {
    "steps": (Compute("-a=b", "[-q2] * 2"), Filter("""-[-a=b] < -2 or town = "Ayr" """)),
    "scale": "clipped",
    "missing": "fill",
    "k": 3,
    "method": "ward",
    "distance": "decorrelated",
    "covariance": "shared",
    "size_limit": "equal",
    "k_max": 6,
    "seed": 7,
    "excluded_rows": (0, 9),
    "batteries": (RATINGS,),
    "rating_level": "remove",
    "one_answer": "skip",
    "series": (("spend", "age", "q3"),),
    "series_by": "shape",
    "row_weight": "people",
    "strata": "town",
    "psu": "size",
    "short_labels": (("-q2", "Value = money"), ("town", "-home")),
    "coordinates": (("age", "spend"),),
    "formats": (("-q2", "share"), ("spend", "£")),
    "rows_are": "-ish folk",
    "edits": (Merge((0, 2)), Split((1,)), LeaveOut((3,)), Renumber((2, 0))),
    "moves": (HandMove("", "7", 1), HandMove("size", "a=b", 0)),
}
COLUMN_VALUES = {
    "used": ("town", True),
    "transform": ("spend", "sqrt"),
    "weight": ("age", 0.1 + 0.2),
    "kind": ("q3", "category"),
    "missing_values": ("age", ("30", "-1")),
    "order": ("size", ("-small", "a=b", "large")),
}
CHANGED = {
    **{name: replace(BASE, **{name: value}) for name, value in SETTING_VALUES.items()},
    **{name: BASE.with_columns(c, **{name: value}) for name, (c, value) in COLUMN_VALUES.items()},
    "covariance": replace(BASE, method="mixture", covariance=SETTING_VALUES["covariance"]),
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.integers(1, 6, 200) for name in RATINGS})
    frame.insert(0, "spend", rng.exponential(50, 200).round(2))
    frame.insert(0, "age", np.where(rng.random(200) < 0.1, np.nan, rng.integers(18, 80, 200)))
    frame["size"] = rng.choice(["-small", "a=b", "large"], 200)
    frame["people"], frame["town"] = rng.uniform(1, 9, 200), rng.choice(["Ayr", "Ely"], 200)
    path = tmp_path_factory.mktemp("recipe") / "it's a table.csv"
    frame.to_csv(path, index=False)
    return read_table(path)


def test_every_field_is_declared_and_walked():
    assert {field.name for field in fields(Recipe)} == {
        "columns",
        "kept_from",
        "kept_shaping",
        "locked_on",
        "match_ids",
        *SETTINGS,
    }
    assert SETTING_VALUES.keys() == SETTINGS.keys()
    assert {field.name for field in fields(ColumnChoice)} == {"name", *COLUMN_VALUES}


@pytest.mark.parametrize("field", CHANGED)
def test_a_field_survives_a_project_and_the_copied_command(field, table, cli, tmp_path):
    recipe, saved = CHANGED[field], tmp_path / "work.kmeans"
    result = run(table, recipe)
    assert differing_settings(recipe, BASE)

    save_project(Project(table, recipe, result), saved)
    reopened = load_project(saved)
    assert reopened.recipe == reopened.result.recipe == recipe
    assert np.array_equal(reopened.result.labels, result.labels)

    done = cli(*words_of(command_for(result))[1:], "--save", saved, "-o", tmp_path / "out.csv")
    assert done.status == 0, done.err
    repeated = load_project(saved).result
    assert repeated.recipe.used == recipe.used
    assert replace(repeated.recipe, columns=()) == replace(recipe, columns=())
    assert np.array_equal(repeated.labels, result.labels)


def test_choices_go_by_name_and_not_by_place(table):
    shuffled = replace(BASE, columns=(ColumnChoice("long gone"), *BASE.used))
    assert np.array_equal(run(table, shuffled).labels, run(table, BASE).labels)


def test_no_code_outside_methods_compares_a_methods_key():
    root = Path(kmeans_core.__file__).parents[2]
    sources = [*(root / "core").rglob("*.py"), *(root / "kmeans_gui").rglob("*.py")]
    assert len(sources) > 100
    for path in (path for path in sources if "methods" not in path.relative_to(root).parts):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Compare | ast.MatchValue):
                named = {n.value for n in ast.walk(node) if isinstance(n, ast.Constant)}
                assert named.isdisjoint(METHODS), f"{path}:{node.lineno}"
