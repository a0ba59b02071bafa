"""What each setting can be set to, with the words that users meet for each choice."""

from kmeans_core.methods.catalog import METHODS
from kmeans_core.recipe.setting import SettingChoice

TRANSFORMS = {"none": "None", "log": "Log", "sqrt": "Square root"}

SCALES = {
    "clipped": SettingChoice(
        "Clipped range",
        "Gives every column the same range, after pulling its most extreme values in.",
        "Numeric variables were winsorised just beyond their 2nd and 98th percentiles, "
        "and scaled by that range.",
        "Range with extremes capped",
    ),
    "zscore": SettingChoice(
        "Z-score",
        "Gives every column the same spread, so that its unit does not matter.",
        "Numeric variables were standardised to z-scores (population standard deviation).",
    ),
    "robust": SettingChoice(
        "Robust",
        "Scales by the median and the interquartile range, which outliers cannot move.",
        "Numeric variables were scaled by their median and interquartile range.",
        "Median and quartiles",
    ),
    "range": SettingChoice(
        "Range",
        "Puts every column between 0 and 1. Good for ratings with fixed ends.",
        "Numeric variables were scaled to the range from 0 to 1.",
    ),
    "none": SettingChoice(
        "None",
        "For columns in one unit. Otherwise the one with the largest numbers decides all.",
        "Numeric variables were not scaled.",
    ),
}

GAPS = {
    "partial": SettingChoice(
        "Use what is known",
        "A row is placed on the columns that it has, if it has at least half of them.",
        "Incomplete cases were assigned by partial distances (Dixon 1979), or excluded if over "
        "half of their values were missing.",
    ),
    "skip": SettingChoice(
        "Leave the row out",
        "A row with a gap gets no cluster. It stays in the table and the export.",
        "Incomplete cases were excluded.",
    ),
    "fill": SettingChoice(
        "Fill with the median",
        "Every row with any data gets a cluster. Good where gaps are few and fall at random.",
        "Missing values were imputed by the median or the mode.",
    ),
}

DISTANCES = {
    "plain": SettingChoice("Plain", "Straight-line distance between the scaled rows."),
    "adapted": SettingChoice(
        "Adapted",
        "Counts columns that move together once, and stresses what tells the clusters apart.",
        "The distance was adapted to the pooled covariance within clusters, with a ridge.",
        "Fitted to the groups",
    ),
    "decorrelated": SettingChoice(
        "Decorrelated",
        "For columns that move together and would count twice (Mahalanobis distance).",
        "The distance was decorrelated (Mahalanobis).",
        "Overlap counted once",
    ),
}

COVARIANCES = {
    "usual": SettingChoice("Usual", "Full for a Gaussian mixture, and varying for latent classes."),
    "equal": SettingChoice(
        "Equal variances",
        "Every cluster has the same spread in a column, and no tilt (EEI). The simplest.",
        "Numeric variables were uncorrelated within clusters, and had equal variances (EEI).",
    ),
    "varying": SettingChoice(
        "Varying variances",
        "Each cluster has its own spread in each column, and no tilt (VVI).",
        "Numeric variables were uncorrelated within clusters, and had varying variances (VVI).",
    ),
    "shared": SettingChoice(
        "Shared covariance",
        "All clusters have the same stretch and tilt (EEE).",
        "All clusters shared one covariance matrix of the numeric variables (EEE).",
    ),
    "full": SettingChoice(
        "Full covariances",
        "Each cluster has its own stretch and tilt (VVV). Needs the most rows.",
        "Each cluster had its own covariance matrix of the numeric variables (VVV).",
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
        "Each case's mean over a battery was subtracted from its ratings.",
    ),
}

SERIES_BY = {
    "level": SettingChoice("Level", "Rows are alike if their values are: high ones go together."),
    "shape": SettingChoice(
        "Shape",
        "Rows are alike if they rise and fall together, however high they lie.",
        "Each case's mean over a series was subtracted from its values, which were not clipped.",
    ),
}

ONE_ANSWER = {
    "keep": SettingChoice(
        "Cluster them", "People who gave one answer throughout count like all others."
    ),
    "skip": SettingChoice(
        "Leave them out",
        "People who gave one answer throughout get a note in place of a cluster.",
        "Cases with one answer throughout the batteries (straight-liners) were excluded.",
    ),
}
