"""Describes a run's settings, or the differences between two runs' settings, in words."""

from kmeans_core.base.wording import join_names, plural
from kmeans_core.recipe.choices import SCALES
from kmeans_core.recipe.recipe import SETTINGS, Recipe


def describe_settings(recipe: Recipe, *, every: bool = False) -> dict[str, str]:
    """Return each setting's value in words, by the setting's title.

    Unless `every`, a setting that has no control is left out while it has its default value.
    """

    def having(transform: str) -> str:
        return _all([choice.name for choice in recipe.used if choice.transform == transform])

    marked = [choice for choice in recipe.columns if choice.missing_values]
    weighted = [] if recipe.why_no_weights else [c for c in recipe.used if c.weight != 1]
    ordered = [choice for choice in recipe.used if choice.order]
    described = {
        "Columns": _all([choice.name for choice in recipe.used]),
        "Log of": having("log"),
        "Square root of": having("sqrt"),
        "Weights": _all([f"{c.name} × {c.weight:g}" for c in weighted]),
        "Read as": _all([f"{c.name} as {c.kind}" for c in recipe.columns if c.kind]),
        "Read in order": _all([f"{c.name} as {' < '.join(c.order)}" for c in ordered]),
        "Marked missing": _all([f"{' / '.join(c.missing_values)} in {c.name}" for c in marked]),
    }
    if every or recipe.kept_from:
        described["Clusters found in"] = recipe.kept_from or "this table"
    for name, setting in SETTINGS.items():
        value = recipe.in_effect(name)
        # Only mixtures show the control for the covariance.
        has_control = setting.label and name != "covariance"
        if every or has_control or value != getattr(Recipe, name):
            described[setting.title] = setting.words(value)
    return described


def describe_briefly(recipe: Recipe, k: int) -> str:
    """Return a one-line description, such as "5 clusters, 4 columns, z-score"."""
    transformed = sum(choice.transform != "none" for choice in recipe.used)
    scale = SCALES[recipe.scale]
    parts = [
        plural(k, "cluster"),
        plural(len(recipe.used), "column"),
        "unscaled" if recipe.scale == "none" else (scale.everyday_title or scale.title).lower(),
        f"{transformed} transformed" if transformed else "",
        *recipe.advanced_choices,
    ]
    return ", ".join(filter(None, parts))


def differing_settings(recipe: Recipe, other: Recipe) -> list[tuple[str, str, str]]:
    """Return the title and both values, in words, of each setting that differs between two runs."""
    own, others = ([choice.name for choice in each.used] for each in (recipe, other))
    only = [n for n in own if n not in others], [n for n in others if n not in own]
    columns = [("Columns", _with_and_without(*only), _with_and_without(*only[::-1]))]
    # Ignore columns that only one recipe uses, so that their logs and weights are not listed too.
    pair = (each.with_columns(*only[0], *only[1], used=False) for each in (recipe, other))
    here, there = (describe_settings(each, every=True) for each in pair)
    changed = (name for name in here if name != "Columns" and here[name] != there[name])
    return columns * any(only) + [(name, here[name], there[name]) for name in changed]


def _with_and_without(has: list[str], lacks: list[str]) -> str:
    sides = {"with": has, "without": lacks}
    return " but ".join(f"{lead} {_all(names)}" for lead, names in sides.items() if names)


def _all(names: list[str]) -> str:
    return join_names(names, limit=len(names)) or "none"
