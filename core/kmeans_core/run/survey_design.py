"""Reads a survey's strata and sampling units, and checks that they can give standard errors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import plural
from kmeans_core.insight.contrasts.survey import SurveyDesign
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.tables.table import Table

_NO_DESIGN = Fix("Ignore strata and units", "recipe", {"strata": None, "psu": None})


def survey_design(
    tables: WorkingTables, recipe: Recipe, clustered: Ints, progress: Progress
) -> SurveyDesign | None:
    """Return each row's stratum and sampling unit, or None if the settings name neither.

    A filter makes a subpopulation, so each stratum's units are counted without the filters. Raise
    `UserError` if one of the `clustered` rows has no stratum or unit.
    """
    if not (recipe.strata or recipe.psu):
        return None
    working = tables.get(recipe, progress)
    for name in filter(None, (recipe.strata, recipe.psu)):
        if len(gaps := clustered[working.table.column(name).levels()[0][clustered] < 0]):
            raise UserError(
                f"{name} is missing in {plural(len(gaps), 'row')}, first in row {gaps[0] + 1:,}. "
                "Give every row its place in the survey's design, or leave those out.",
                recipe.setting_aside(gaps.tolist()),
                _NO_DESIGN,
            )
    design, strata = _design_of(working.table, recipe)
    unfiltered = tuple(step for step in working.steps if step.group_key or not step.changes_rows)
    if unfiltered != working.steps:
        whole = tables.get(replace(recipe, steps=unfiltered), progress).table
        of_whole, whole_strata = _design_of(whole, recipe)
        counts = dict(zip(whole_strata, of_whole.units_in_stratum.tolist(), strict=True))
        drawn = np.maximum(design.units_in_stratum, [counts.get(name, 0) for name in strata])
        design = replace(design, units_in_stratum=drawn)
    if design.units_in_stratum.max() < 2:
        raise UserError(
            "No stratum has two sampling units, so nothing can be tested. Check that the columns "
            "of strata and of sampling units are the right ones, and not swapped.",
            _NO_DESIGN,
        )
    return design


def design_notices(design: SurveyDesign | None) -> Iterator[Notice]:
    """Yield a notice if some strata have a single sampling unit."""
    if design and (lone := int(np.count_nonzero(design.units_in_stratum == 1))):
        which = "1 stratum has" if lone == 1 else f"{lone:,} strata have"
        yield Notice(
            "lone-units",
            f"{which} only one sampling unit. Such a unit is measured from the mean of all rows, "
            "which makes intervals a little wider.",
        )


def _design_of(table: Table, recipe: Recipe) -> tuple[SurveyDesign, list[float | str]]:
    """Return the design of just this table's rows, and the value that names each stratum.

    Surveys number the units afresh in each stratum, so a unit is known by both columns.
    """
    strata: Ints = np.zeros(table.n_rows, np.int64)
    names: list[float | str] = [""]
    if recipe.strata:
        column = table.column(recipe.strata)
        strata, texts = column.categories()
        names = [*texts]
        if column.numbers is not None:  # "1" and "1.0" are one stratum, whichever is written first
            names = np.unique(column.numbers[strata >= 0]).tolist()
    units = table.column(recipe.psu).levels()[0] if recipe.psu else np.arange(table.n_rows)
    known, width = (strata >= 0) & (units >= 0), np.int64(units.max()) + 1
    keys, places = np.unique(strata[known] * width + units[known], return_inverse=True)
    unit_of_row = np.full(table.n_rows, -1)
    unit_of_row[known] = places
    sizes = np.bincount(keys // width, minlength=len(names))
    return SurveyDesign(unit_of_row, keys // width, sizes), names
