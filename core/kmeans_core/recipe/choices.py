"""What each setting can be set to, with the words that users meet for each choice."""

from kmeans_core.methods.catalog import METHODS
from kmeans_core.recipe.setting import SettingChoice

TRANSFORMS = {"none": "None", "log": "Log", "sqrt": "Square root"}

SCALES = {
    "clipped": SettingChoice(
        "Clipped range",
        "Gives every column the same range, after pulling its most extreme values in.",
        "Number columns were clipped just beyond their 2nd and 98th percentiles, "
        "and scaled by that range.",
    ),
    "zscore": SettingChoice(
        "Z-score",
        "Gives every column the same spread, so that its unit does not matter.",
        "Number columns were scaled to z-scores (population standard deviation).",
    ),
    "robust": SettingChoice(
        "Robust",
        "Scales by the median and the interquartile range, which outliers cannot move.",
        "Number columns were scaled by their median and interquartile range.",
    ),
    "range": SettingChoice(
        "Range",
        "Puts every column between 0 and 1. Good for ratings with fixed ends.",
        "Number columns were scaled to the range from 0 to 1.",
    ),
    "none": SettingChoice(
        "None",
        "For columns in one unit. Otherwise the one with the largest numbers decides all.",
        "Number columns were not scaled.",
    ),
}

GAPS = {
    "partial": SettingChoice(
        "Use what is known",
        "A row is placed on the columns that it has, if it has at least half of them.",
        "A row with gaps joined the cluster nearest on its known columns (Dixon 1979), or was left "
        "out if it had fewer than half of them.",
    ),
    "skip": SettingChoice(
        "Leave the row out",
        "A row with a gap gets no cluster. It stays in the table and the export.",
        "Rows with a gap in these columns were left out.",
    ),
    "fill": SettingChoice(
        "Fill with the median",
        "Every row with any data gets a cluster. Good where gaps are few and fall at random.",
        "Gaps were filled with the column's median, or its commonest category.",
    ),
}

DISTANCES = {
    "plain": SettingChoice("Plain", "Straight-line distance between the scaled rows."),
    "adapted": SettingChoice(
        "Adapted",
        "Counts columns that move together once, and stresses what tells the clusters apart.",
        "The distance was adapted to the pooled covariance within clusters, with a ridge.",
    ),
    "decorrelated": SettingChoice(
        "Decorrelated",
        "Mahalanobis distance: for columns that move together and count twice.",
        "The distance was decorrelated (Mahalanobis).",
    ),
}

COVARIANCES = {
    "usual": SettingChoice("Usual", "Full for a Gaussian mixture, and varying for latent classes."),
    "equal": SettingChoice(
        "Equal variances",
        "Every cluster has the same spread in a column, and no tilt (EEI). The simplest.",
        "Within a cluster, number columns were uncorrelated, with equal variances in all clusters.",
    ),
    "varying": SettingChoice(
        "Varying variances",
        "Each cluster has its own spread in each column, and no tilt (VVI).",
        "Within a cluster, number columns were uncorrelated, with that cluster's own variances.",
    ),
    "shared": SettingChoice(
        "Shared covariance",
        "All clusters have the same stretch and tilt (EEE).",
        "All clusters shared one covariance matrix of the number columns.",
    ),
    "full": SettingChoice(
        "Full covariances",
        "Each cluster has its own stretch and tilt (VVV). Needs the most rows.",
        "Each cluster had its own covariance matrix of the number columns.",
    ),
}

METHOD_CHOICES = {
    key: SettingChoice(method.title, method.when_to_use, f"The method was {method.description}.")
    for key, method in METHODS.items()
}

RATING_LEVELS = {
    "keep": SettingChoice(
        "Keep it", "People who rate everything high differ from those who rate it low."
    ),
    "remove": SettingChoice(
        "Take it out",
        "Compares what each person rates above and below their own average.",
        "Each row's mean over a battery was subtracted from its ratings.",
    ),
}

SERIES_BY = {
    "level": SettingChoice("Level", "Rows are alike if their values are: high ones go together."),
    "shape": SettingChoice(
        "Shape",
        "Rows are alike if they rise and fall together, however high they lie.",
        "Each row's mean over a series was subtracted from its values, which were not clipped.",
    ),
}

ONE_ANSWER = {
    "keep": SettingChoice(
        "Cluster them", "People who gave one answer throughout count like all others."
    ),
    "skip": SettingChoice(
        "Leave them out",
        "People who gave one answer throughout get a note in place of a cluster.",
        "Rows with one answer throughout the batteries were left out.",
    ),
}
