"""Adds a kind of step to a copy of the core, as docs/architecture.md says to, and uses it."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmeans_core

STEP = """
from kmeans_core.shape.steps.base import BaseStep, Flag


class Square(BaseStep, frozen=True, tag="square"):
    column: str

    flags = {"--square": Flag("COLUMN", lambda text: Square(text), "Add a column's square.")}

    def new_columns(self):
        return [f"{self.column}2"]

    def columns_named(self):
        return {self.column}

    def label(self, title=str):
        return f"Square {title(self.column)}"

    def methods_clause(self):
        return f"{self.column} was squared"

    def options(self):
        return [("--square", [self.column])]
"""
STAGE = """
from kmeans_core.base.sql_nodes import filled_in
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.formula.outputs import Output
from kmeans_core.shape.formula.terms import column_term
from kmeans_core.shape.stages.base import Stage, StageOutput


class SquareStage(Stage):
    def __init__(self, step, compiler):
        super().__init__(step, compiler)
        field = Field(step.new_columns()[0], "number", computed=True)
        tree = filled_in("x * x", column_term(compiler.fields[step.column]).node)
        self.output = Output(field, tree)
        self.fields, self.trees = {**compiler.fields, field.name: field}, [tree]

    def run(self, rows, runner):
        return StageOutput(runner.add_column(self.output, rows.frame))

    def write_sql(self, query):
        query.add_column(self.output)
"""
USE = """
import json

import kmeans_core as km
from kmeans_cli.main import main
from kmeans_core.present.command_line import command_for
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.shape.lineage import source_columns

options = "--where x<>0 --square x --columns x2 --scale none -k 2"
main(f"cluster fit.csv {options} --save cli.kmeans".split())
result = km.cluster("fit.csv", 2, where="x<>0", square="x", columns="x2", log=[])
km.save(result, "python.kmeans")
km.save_model(result, "model.kmodel")
km.apply("model.kmodel", "new.csv", "applied.csv")
loaded, steps = km.load("cli.kmeans"), SETTINGS["steps"]
found = {
    "values": loaded.table.column("x2").numbers.tolist(),
    "labels": [each.labels.tolist() for each in (result, loaded, km.load("python.kmeans"))],
    "words": [steps.words(loaded.recipe.steps), steps.sentence(loaded.recipe.steps)],
    "command": command_for(loaded),
    "sources": sorted(source_columns(loaded.recipe.steps, ["x", "y"])["x2"]),
    "refreshed": km.refresh(loaded, "new.csv").labels.tolist(),
    "sql": km.sql("model.kmodel", "new", "sqlite"),
}
with open("found.json", "w") as file:
    json.dump(found, file)
"""
FITTED = np.r_[np.linspace(-1, 1, 40), np.linspace(9, 10, 10), np.linspace(-10, -9, 10)].round(2)
NEW = [0.5, -9.5, 9.5, -0.5]  # only their squares put the far values in one cluster


def edit(file, old, new, first_line):
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(f"{first_line}\n{text.replace(old, new)}")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new_step")
    shape = shutil.copytree(Path(kmeans_core.__file__).parent, folder / "kmeans_core") / "shape"
    (shape / "steps/square.py").write_text(STEP)
    (shape / "stages/square.py").write_text(STAGE)
    uses_step = "from kmeans_core.shape.steps.square import Square"
    edit(shape / "steps/__init__.py", "\nStep = ", "\nStep = Square | ", uses_step)
    edit(
        shape / "stages/__init__.py",
        "        case _:",
        "        case Square():\n            return SquareStage\n        case _:",
        f"{uses_step}\nfrom kmeans_core.shape.stages.square import SquareStage",
    )
    for name, values in ("fit", FITTED), ("new", NEW):
        pd.DataFrame({"x": values, "y": 1}).to_csv(folder / f"{name}.csv", index=False)
    subprocess.run([sys.executable, "-c", USE], cwd=folder, check=True)  # finds the copy first
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return json.loads((folder / "found.json").read_text())


def test_it_runs_from_the_command_line_from_python_and_from_a_project(found):
    assert found["values"] == pytest.approx(FITTED**2)
    assert found["labels"] == [[0] * 40 + [1] * 20] * 3
    assert found["sources"] == ["x"]


def test_it_has_words_and_is_in_the_copied_command(found):
    assert found["words"] == [
        "x is not 0 › Square x",
        "Before clustering, rows were kept where x is not 0; then x was squared.",
    ]
    assert "--square x --scale none" in found["command"]


def test_applying_refreshing_and_sql_repeat_it(folder, found):
    applied = pd.read_csv(folder / "applied.csv")
    assert applied["x2"].tolist() == [0.25, 90.25, 90.25, 0.25]
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv(folder / "new.csv").to_sql("new", database, index=False)
        queried = pd.read_sql(found["sql"], database)
    refreshed = [label + 1 for label in found["refreshed"]]
    assert applied["cluster"].tolist() == queried["cluster"].tolist() == refreshed == [1, 2, 2, 1]
