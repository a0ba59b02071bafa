"""A recipe in words."""

from kmeans_core.base.wording import counted, listed
from kmeans_core.recipe.recipe import CHOICE_NAMES, SETTING_NAMES, ColumnChoice, Recipe


def describe_settings(recipe: Recipe) -> dict[str, str]:
    """Every setting in words, under its name."""

    def having(transform: str) -> str:
        return _all([choice.name for choice in recipe.used if choice.transform == transform])

    marked = [choice for choice in recipe.columns if choice.missing_values]
    weighted = [choice for choice in recipe.used if choice.weight != 1]
    described = {
        "Columns": _all([choice.name for choice in recipe.used]),
        "Log of": having("log"),
        "Square root of": having("sqrt"),
        "Weights": _all([] if recipe.why_no_weights else [_weight(c) for c in weighted]),
        "Read as": _all([f"{c.name} as {c.kind}" for c in recipe.columns if c.kind]),
        "Marked missing": _all([f"{' / '.join(c.missing_values)} in {c.name}" for c in marked]),
    }
    for setting in ("scale", "missing", "method"):
        described[SETTING_NAMES[setting]] = CHOICE_NAMES[setting][getattr(recipe, setting)]
    return described | {
        SETTING_NAMES["distance"]: CHOICE_NAMES["distance"][recipe.distance_in_effect],
        SETTING_NAMES["k"]: str(recipe.k or f"Auto, up to {recipe.k_max}"),
        SETTING_NAMES["excluded_rows"]: f"{len(recipe.excluded_rows):,}",
        SETTING_NAMES["seed"]: str(recipe.seed),
    }


def describe_briefly(recipe: Recipe, k: int) -> str:
    """As in "5 clusters, 4 columns, z-score, 2 transformed"."""
    transformed = sum(choice.transform != "none" for choice in recipe.used)
    parts = [
        counted(k, "cluster"),
        counted(len(recipe.used), "column"),
        "unscaled" if recipe.scale == "none" else CHOICE_NAMES["scale"][recipe.scale].lower(),
        f"{transformed} transformed" if transformed else "",
        *recipe.advanced_choices,
    ]
    return ", ".join(filter(None, parts))


def differing_settings(recipe: Recipe, other: Recipe) -> list[tuple[str, str, str]]:
    """(setting, here, there) for each setting that differs."""
    here, there = describe_settings(recipe), describe_settings(other)
    return [(name, here[name], there[name]) for name in here if here[name] != there[name]]


def _weight(choice: ColumnChoice) -> str:
    return f"{choice.name} × {choice.weight:g}"


def _all(names: list[str]) -> str:
    return listed(names, limit=len(names)) or "none"
