"""Lists the runners-up of the automatic choice of k and distance, best first."""

from dataclasses import dataclass, replace

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.trials.choice import TIE, rank_trials, trials_at
from kmeans_core.methods.trials.consensus import agreement_matrix
from kmeans_core.methods.trials.sample import USUAL_K_MAX, sample_of
from kmeans_core.numerics.weights import unweighted
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.auto.distance import may_adapt

# Two clusterings with a higher adjusted Rand index than this are too alike to show both.
_MOST_AGREEMENT = 0.8


@dataclass(frozen=True)
class Rival:
    """Another clustering of the same prepared rows."""

    # The settings that give this clustering. Only k and the distance differ from the present ones,
    # and edits are dropped.
    recipe: Recipe
    # This clustering's score minus the present one's, in log likelihood for each row.
    score_gap: float
    agreement: float  # the adjusted Rand index with the present clustering, on Auto's sample

    @property
    def is_tie(self) -> bool:
        """Return whether this clustering's score ties with that of the present one."""
        return abs(self.score_gap) < TIE


@one_blas_thread()
def rival_answers(
    prepared: Prepared, recipe: Recipe, k: int, progress: Progress = SILENT
) -> list[Rival]:
    """Return the k-means clusterings that differ from the one into `k`, and from each other.

    They have up to 10 clusters, in the plain or the adapted distance. After a run that Auto set up
    they take next to no time, since its trials are still at hand.
    """
    points = unweighted(prepared.points, prepared.weights)
    sample = sample_of(points, recipe.seed, progress, prepared.columns)
    is_adapted = recipe.distance_in_effect == "adapted"
    present = sample.trial(k, is_adapted, progress)
    if present is None:
        return []
    can_adapt = may_adapt(recipe) and all(choice.weight == 1 for choice in recipe.used)
    distances = [False, True] if can_adapt or is_adapted else [False]
    trials = trials_at(sample, range(2, min(recipe.k_max, USUAL_K_MAX) + 1), distances, progress)
    (own_score,) = rank_trials(sample, [present], progress).values()
    scores = rank_trials(sample, trials or [present], progress)
    agreements = agreement_matrix([t.labels for t in (present, *scores)], sample.views.weights)
    shown, rivals = [0], []
    for place, (trial, score) in enumerate(scores.items(), start=1):
        if agreements[place, shown].max() < _MOST_AGREEMENT:
            shown.append(place)
            distance = "adapted" if trial.adapted else "plain"
            own = replace(recipe, k=trial.k, distance=distance, edits=(), moves=(), kept_from="")
            rivals.append(Rival(own, score - own_score, float(agreements[place, 0])))
    return rivals
