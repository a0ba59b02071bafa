"""The cache of working tables runs each step once, and hides nothing on the table."""

import gc
import weakref

import pytest

from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from kmeans_core.run.set_up import recipe_for
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.state import ShapeState
from kmeans_core.shape.steps import Compute, Filter
from kmeans_core.tables.read import read_text


@pytest.fixture
def table():
    return read_text("Customer,Amount\n" + "".join(f"c{i % 30},{i * i % 97}\n" for i in range(120)))


@pytest.fixture
def ran(monkeypatch):
    steps, real = [], ShapeState.run_step

    def run_step(state, step, *rest):
        steps.append(step)
        return real(state, step, *rest)

    monkeypatch.setattr(ShapeState, "run_step", run_step)
    return steps


def with_steps(*steps, columns=()):
    return Recipe(columns, steps=steps)


def test_one_more_step_and_undo_rerun_nothing(table, ran):
    tables, first, second = WorkingTables(table), Filter("Amount > 5"), Compute("B", "Amount * 2")
    before = tables.get(with_steps(first))
    tables.get(with_steps(first, second))
    assert tables.get(with_steps(first)) is before
    assert ran == [first, second]


def test_set_up_fit_and_findings_share_one_summary(table, ran):
    tables = WorkingTables(table)
    result = run(tables, recipe_for(tables, per="Customer", k=2))
    Findings(result).verdict()
    assert (len(ran), result.table.n_rows) == (1, 30)


def test_another_reading_of_a_column_gives_another_table(table):
    tables, step = WorkingTables(table), Filter("Amount is not blank")
    zero_is_missing = (ColumnChoice("Amount", missing_values=("0",)),)
    assert tables.get(with_steps(step)).table.n_rows == 120
    working = tables.get(with_steps(step, columns=zero_is_missing))
    assert working.table.n_rows == 118
    assert working.table.column("Amount").style == table.column("Amount").style


@pytest.mark.parametrize(("spare_bytes", "alive"), [(0, 2), (10**6, 6)])
def test_tables_go_when_over_the_limit_and_with_their_cache(table, spare_bytes, alive):
    tables = WorkingTables(table, spare_bytes)
    made = [weakref.ref(tables.get(with_steps(Compute("B", f"Amount + {n}")))) for n in range(6)]
    gc.collect()
    assert sum(each() is not None for each in made) == alive
    del tables
    gc.collect()
    assert not any(each() for each in made)
