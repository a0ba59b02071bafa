"""Chooses which alternative clusterings to show: ones unlike the result and typical of the rest."""

from collections.abc import Callable, Sequence

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.methods.trials.consensus import agreement_matrix
from kmeans_core.numerics.contingency import cluster_sizes
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.alternatives.bench import Candidate

MOST_SHOWN = 3
# The least share of the rows in each cluster, since nobody acts on a smaller one. The score on the
# tuning tables of docs/accuracy.md is the same from 3% to 10%.
_LEAST_SHARE = 0.05
# The largest share of the rows that may be left out as noise or for gaps; a judgement.
_MOST_LEFT_OUT = 0.25

CandidateTest = Callable[[Candidate], bool]


def next_to_show(
    candidates: Sequence[Candidate], shown: Sequence[Candidate], labels: Ints, recipe: Recipe
) -> Candidate | None:
    """Return the next alternative clustering to show, or None if none differs enough.

    `labels` and `recipe` are the result's. One that evidence favours comes first, then one of a
    kind not yet shown. Among those, the one that best represents the rest wins, as in the greedy
    solution of facility location (Cornuéjols, Fisher and Nemhauser 1977).
    """
    usable = [each for each in candidates if _is_usable(each)]
    seen = [labels, *(each.labels for each in shown)]
    agreements = _agreements([*seen, *(each.labels for each in usable)]).clip(0)[:, len(seen) :]
    covered, between = agreements[: len(seen)].max(axis=0), agreements[len(seen) :]
    coverage = dict(zip(usable, np.maximum(between, covered).sum(axis=1).tolist(), strict=True))
    new = [each for each, most in zip(usable, covered, strict=True) if most < each.most_agreement]
    if urged := [each for each in new if each.is_urged]:
        return urged[0]
    for role in _roles(recipe):
        if not any(map(role, shown)) and (fitting := [each for each in new if role(each)]):
            return max(fitting, key=coverage.__getitem__)
    return max(new, key=coverage.__getitem__, default=None)


def _is_usable(candidate: Candidate) -> bool:
    """Return whether a clustering is worth showing: it splits most rows, with no tiny cluster.

    A tiny cluster is allowed if evidence favours the clustering.
    """
    if candidate.k < 2 or np.mean(candidate.labels < 0) > _MOST_LEFT_OUT:
        return False
    sizes = cluster_sizes(candidate.labels)
    return candidate.is_urged or bool(sizes.min() >= _LEAST_SHARE * sizes.sum())


def _roles(recipe: Recipe) -> tuple[CandidateTest, ...]:
    """Return a predicate for each kind of alternative: latent classes, coarse, finer and other."""

    def is_other(each: Candidate) -> bool:
        own = each.recipe
        return (
            not own.algorithm.lowers_cost
            or own.distance == "decorrelated"
            or own.used != recipe.used
        )

    return (
        lambda each: each.recipe.algorithm.models_answers,
        lambda each: not is_other(each) and each.k <= 3,
        lambda each: not is_other(each) and 4 <= each.k <= 6,
        is_other,
    )


def _agreements(labellings: list[Ints]) -> Floats:
    """Return the adjusted Rand index of each pair. Rows in no cluster count as one more."""
    return agreement_matrix([each + 1 for each in labellings], np.ones(len(labellings[0])))
