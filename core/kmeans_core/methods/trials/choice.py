"""Chooses among trial clusterings: the number of clusters, and the start of an adapted distance."""

from collections.abc import Iterable, Sequence

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.k_scores import without_outlier_clusters
from kmeans_core.methods.trials.sample import FEW, MANY, Sample, sample_of, tier_for
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.methods.trials.views import HALVED_HUMP
from kmeans_core.numerics.valleys import DEEP_VALLEY, VALLEY

_LEAST_EVIDENCE = 0.05  # generated tables without groups seldom reach it
STRONG_EVIDENCE = 2 * _LEAST_EVIDENCE  # so that a whole table bears out what its sample showed
_NEARLY_AS_GOOD, _NEARLY_AS_SEPARATE = 0.02, 0.04  # in merit and in separation; judgements
_SHORTLIST, _MOST_CLIMBS = 3, 4  # of the numbers above 10: those tried first, and further steps


def most_convincing(trials: Sequence[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.merit)


def shows_groups(trial: Trial) -> bool:
    """Ranks cannot show groups that differ in one column alone, but a valley can."""
    if trial.groups < 2:
        return False
    if trial.evidence > _LEAST_EVIDENCE:
        return True
    has_valleys = trial.likelihood > 0 and trial.has_valleys(VALLEY)
    return (has_valleys or has_real_gaps(trial, DEEP_VALLEY)) and not trial.rests_on_steps


def has_real_gaps(trial: Trial, depth: float) -> bool:
    """With few rows the ranks can prove little, so valleys need only half of that proof."""
    has_ranks = trial.evidence > _LEAST_EVIDENCE - trial.parameters_a_row / 2
    return has_ranks and trial.is_tighter_than_chance and trial.has_valleys(depth)


def best_by_k(sample: Sample, ks: Iterable[int], adapted: bool, progress: Progress) -> list[Trial]:
    found = (sample.trials(k, adapted, progress) for k in ks)
    return [most_convincing(trials) for trials in found if trials]


def best_of_few(trials: list[Trial]) -> Trial:
    """A cluster for each kind of row has perfect gaps, but may fit worse than none."""
    usable = without_outlier_clusters(trials)
    sound = [trial for trial in usable if trial.evidence > -HALVED_HUMP or trial.likelihood > 0]
    best = most_convincing(sound if any(map(shows_groups, sound)) else usable)
    # Cuts through one long cloud agree with each other, and may outscore a real border.
    strong = [trial for trial in usable if trial.evidence > STRONG_EVIDENCE]
    return most_convincing(strong) if strong and not shows_groups(best) else best


def runner_up(trials: list[Trial], best: Trial) -> Trial | None:
    """Another k that shows groups, with nearly as much merit, or as well separated by gaps."""
    if best not in trials:
        return None
    others = [trial for trial in without_outlier_clusters(trials) if trial is not best]
    for trial in sorted(others, key=lambda trial: -trial.merit):
        as_separate = trial.separation > best.separation - _NEARLY_AS_SEPARATE
        is_near = trial.merit > best.merit - _NEARLY_AS_GOOD
        if (is_near or (as_separate and trial.has_valleys(DEEP_VALLEY))) and shows_groups(trial):
            return trial
    return None


def many_clusters(
    points: Floats, k_max: int, seed: int, adapted: bool, progress: Progress, columns: Columns = ()
) -> list[Trial]:
    """Trials above 10 clusters: where Ward's merges jump in cost, and uphill from the best."""
    found: list[Trial] = []
    for tier in MANY:
        ks = range(tier.ks.start, min(tier.ks.stop, k_max + 1, len(points) // 2 + 1))
        if ks:
            found += _climbed(
                sample_of(points, tier, seed, progress, columns), ks, adapted, progress
            )
    return found


def _climbed(sample: Sample, ks: range, adapted: bool, progress: Progress) -> list[Trial]:
    if not sample.allows(ks[0], progress):
        return []
    tree = sample.tree(adapted, progress)
    wanted = {ks[-1], *sorted(ks, key=tree.jump, reverse=True)[:_SHORTLIST]}
    for _ in range(_MOST_CLIMBS):
        trials = best_by_k(sample, sorted(wanted), adapted, progress)
        top = max(trials, key=lambda trial: trial.separation).k if trials else 0
        beside = {k for k in (top - 1, top + 1) if k in ks}
        if beside <= wanted:
            break
        wanted |= beside
    return trials


def beyond_ten(few: Sequence[Trial], many: Sequence[Trial]) -> Trial | None:
    """The best of `many`, if it is more than the slow rise that finer cuts give any lumpy table."""
    clean = [trial for trial in many if trial.groups == trial.k]
    if not clean:
        return None
    best, rival = most_convincing(clean), most_convincing(few)
    if best.separation <= max(trial.separation for trial in few):
        return None
    # Long groups that are cut into round pieces have a higher silhouette, but nothing else.
    if rival.likelihood > best.likelihood and rival.blurs.mean() < best.blurs.mean():
        return None
    tight = best.is_tighter_than_chance
    if best.evidence <= _LEAST_EVIDENCE and (not tight or best.rests_on_steps):
        return None
    higher = best.silhouette > max(trial.silhouette for trial in few)
    return best if higher or best.has_valleys(VALLEY) else None


@one_blas_thread()
def adapted_metric(
    points: Floats, k: int, seed: int, progress: Progress = SILENT, columns: Columns = ()
) -> Floats:
    """Shape (d, d'): in `points @ matrix` the k clusters of the best trial are round."""
    progress.report("Adapting the distance")
    k = int(np.clip(k, FEW.ks[0], MANY[-1].ks[-1]))
    sample = sample_of(points, tier_for(k), seed, progress, columns)
    trials = best_by_k(sample, [k], True, progress)
    return sample.views.whitening @ trials[0].metric if trials else sample.views.whitening
