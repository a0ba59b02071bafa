"""The paragraph that lets someone repeat the work."""

from collections.abc import Iterator
from importlib.metadata import version

from kmeans_core.base.wording import APP_NAME, counted, listed, number
from kmeans_core.prepare.steps import CategoryStep, NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.run.result import Result
from kmeans_core.tables.values.display import day_text


def methods_paragraph(result: Result) -> str:
    recipe = result.recipe
    sentences = [
        *_about_columns(result),
        *(setting.sentence(recipe.in_effect(name)) for name, setting in SETTINGS.items()),
        *(
            f"Time since a date was counted to {day_text(period.last)}, the last {period.column}."
            for period in result.working.shaping.periods
        ),
        _about_k(result),
        f"The seed was {recipe.seed}.",
        f"The sum of squared distances to the centres is {number(result.cost, 2)}.",
        f"Means use observed cells only. Made with {APP_NAME} {version('kmeans-studio')}.",
    ]
    return " ".join(filter(None, sentences))


def _about_columns(result: Result) -> Iterator[str]:
    recipe, steps = result.recipe, result.model.preparation.steps
    rows = counted(result.rows_used, "row")
    weighted = [] if recipe.why_no_weights else [c for c in recipe.used if c.weight != 1]
    marked = [choice for choice in recipe.columns if choice.missing_values]
    ordered: dict[tuple[str, ...], list[str]] = {}
    for choice in (choice for choice in recipe.used if choice.order):
        ordered.setdefault(choice.order, []).append(choice.name)

    yield f"{rows} of {result.table.name} were clustered on {_every([s.name for s in steps])}."
    for order, names in ordered.items():
        yield f"In {_every(names)}, the answers {_every([*order])} counted as 1 to {len(order)}."
    lists = {
        "These values were read as missing": [
            f"{' and '.join(c.missing_values)} in {c.name}" for c in marked
        ],
        "Transforms": [
            f"{FORMS[s.form].label} of {s.name}"
            for s in steps
            if isinstance(s, NumberStep) and s.form != "none"
        ],
        "Each of these categories became indicators that weigh as one column": [
            step.name for step in steps if isinstance(step, CategoryStep)
        ],
        "Column weights": [f"{c.weight:g} for {c.name}" for c in weighted],
    }
    yield from (f"{lead}: {_every(items)}." for lead, items in lists.items() if items)


def _about_k(result: Result) -> str:
    recipe, found = result.recipe, result.fitted_k
    by_app = f"the app, from up to {recipe.k or recipe.k_max}"
    chooser = "the analyst" if recipe.k and not recipe.algorithm.k_is_ceiling else by_app
    before = " before any edit" if recipe.in_effect("edits") else ""
    return f"The number of clusters{before}, {found}, was chosen by {chooser}."


def _every(names: list[str]) -> str:
    return listed(names, len(names))
