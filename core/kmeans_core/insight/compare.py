"""Two clusterings of one table, set side by side."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.arrays import Floats, Ints
from kmeans_core.recipe import CHOICE_NAMES, SETTING_NAMES, ColumnChoice, Recipe
from kmeans_core.wording import counted, listed

_AGREEMENT_WORDS = (
    (0.999999, "The same clusters"),
    (0.9, "Nearly the same clusters"),
    (0.65, "Similar clusters"),
    (0.35, "Partly the same clusters"),
    (0.1, "Mostly different clusters"),
    (-1.0, "Unrelated clusters"),
)


@dataclass(frozen=True, eq=False)
class Overlap:
    """How the rows that both runs clustered fall. "This" run is the first, "other" the second."""

    counts: Ints  # (k, other k)
    matches: dict[int, int]  # a cluster of this run -> its counterpart in the other
    agreement: float  # the adjusted Rand index

    @property
    def moved(self) -> int:
        return int(self.counts.sum() - sum(self.counts[pair] for pair in self.matches.items()))

    @property
    def agreement_words(self) -> str:
        return next(words for least, words in _AGREEMENT_WORDS if self.agreement >= least)


def overlap(labels: Ints, k: int, other_labels: Ints, other_k: int) -> Overlap:
    from scipy.optimize import linear_sum_assignment

    cells = (labels + np.intp(1)) * (other_k + 1) + other_labels + 1
    counts = np.bincount(cells, minlength=(k + 1) * (other_k + 1)).reshape(k + 1, -1)[1:, 1:]
    pairs = zip(*linear_sum_assignment(counts, maximize=True), strict=True)
    return Overlap(counts, {int(i): int(j) for i, j in pairs}, _adjusted_rand(counts))


def _adjusted_rand(counts: Ints) -> float:
    """From the table of counts, which is at hand; scikit-learn would sort all the rows again."""

    def pairs(sizes: Ints) -> float:
        return float((sizes * (sizes - 1.0)).sum() / 2)

    here, there = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    chance = here * there / max(1.0, pairs(counts.sum(keepdims=True)))
    best = (here + there) / 2
    return (pairs(counts) - chance) / (best - chance) if best > chance else 1.0


def drivers(per_prepared_column: Floats, spans: dict[str, slice]) -> dict[str, float]:
    """Shares of the prepared columns added up by table column, largest first."""
    shares = {name: float(per_prepared_column[span].sum()) for name, span in spans.items()}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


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
