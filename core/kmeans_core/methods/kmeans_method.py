"""K-means as one of the methods. Its engine is in `kmeans`, on which the others build too."""

from kmeans_core.base.progress import Progress
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.kmeans.weighted import fit_weighted
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.method import Method
from kmeans_core.methods.trials.choose_k import suggest_k


class KMeans(Method):
    key = "kmeans"
    title = "K-means"
    when_to_use = "Fast, and right for compact groups. Start here."
    description = (
        "k-means (Lloyd 1982), from k-means++ starts (Arthur and Vassilvitskii 2007) and with a "
        "search for a lower within-cluster sum of squares"
    )
    k_criterion = (
        "a score of trial clusterings that joins a penalised likelihood (Biernacki et al. 2000), "
        "the gaps between the clusters and each trial's agreement with the others. Above 10 "
        "clusters it goes by the silhouette (Rousseeuw 1987), and where no trial shows groups by "
        "the elbow"
    )
    papers, k_papers = ("Lloyd", "Arthur"), ("Rousseeuw", "Biernacki")
    labeller = NearestCenter
    by_nearest_center = has_sql = lowers_cost = takes_row_weights = True

    def fit(self, k: int, progress: Progress) -> Fit:
        if self.weights is not None:
            return fit_weighted(self.points, self.weights, k, self.seed, progress, self.columns)
        return self.engine(progress).fit(k, progress)

    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        return suggest_k(self.unweighted, k_max, self.seed, progress, columns=self.columns)
