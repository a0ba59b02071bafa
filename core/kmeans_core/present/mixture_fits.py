"""Shows how well a mixture fits: as a table by k, in sentences, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from kmeans_core.base.wording import number, plural
from kmeans_core.methods.mixture.statistics import FitStatistics
from kmeans_core.present.grid import Cell, Grid, Heading, NumberCell, Row

# For each column of the table of fit statistics: its field of `FitStatistics`, its spreadsheet
# format, and its tooltip.
_COLUMNS = {
    "Log-likelihood": ("log_likelihood", "#,##0.00", "Of the columns before any scaling."),
    "Parameters": ("parameters", "#,##0", "The number of free parameters, p."),
    "AIC": ("aic", "#,##0.00", "-2 log-likelihood + 2p. Lower is better."),
    "BIC": ("bic", "#,##0.00", "-2 log-likelihood + p ln(n). Lower is better."),
    "Adjusted BIC": ("adjusted_bic", "#,##0.00", "The BIC with (n + 2) / 24 in place of n."),
    "Entropy": ("entropy", "0.000", "1 if every row's class is certain, and 0 if none is."),
    "Smallest class": ("smallest_share", "0.0%", "Its share in the model."),
    "Bootstrap p": ("bootstrap_p", "0.00", "Below 0.05, this fits better than one class fewer."),
}
_CRITERIA = ("aic", "bic", "adjusted_bic")
_STARTS_TIP = "How many of the starts ended at the best likelihood. If one, try another seed."


def fits_grid(fits: Sequence[FitStatistics]) -> Grid:
    """Return a table with a row for each k, in which the lowest of each criterion is shaded."""
    columns = {}
    for heading, (field, format, tip) in _COLUMNS.items():
        values = [getattr(found, field) for found in fits]
        if any(value is not None for value in values):
            sound = (v for v, found in zip(values, fits, strict=True) if not found.is_collapsed)
            best = min(sound, default=None) if field in _CRITERIA else None
            columns[heading] = [_cell(v, format, -0.6 * (v == best), tip) for v in values]
    columns["Starts at best"] = [
        Cell(
            "collapsed" if f.is_collapsed else f"{f.starts_at_best} of {f.starts}", tip=_STARTS_TIP
        )
        for f in fits
    ]
    lines = zip(fits, zip(*columns.values(), strict=True), strict=True)
    rows = [Row(_classes(found.k), cells.__getitem__) for found, cells in lines]
    return Grid([*map(Heading, columns)], rows)


def _cell(value: float | None, format: str, shade: float, tip: str) -> Cell:
    if value is None:
        return Cell()
    text = f"{value:.1%}" if "%" in format else number(value, len(format.partition(".")[2]))
    return Cell(text, shade, tip, (NumberCell(text, value, format),))


def _classes(k: int) -> str:
    return "1 class" if k == 1 else f"{k} classes"


def notes_on_fits(fits: Sequence[FitStatistics]) -> list[str]:
    """Return the notes that define the columns of `fits_grid`."""
    notes = [
        f"n = {fits[0].n:,}. The adjusted BIC has (n + 2) / 24 in place of n. Entropy is 1 if "
        "every row's class is certain. The lowest of each criterion is shaded."
    ]
    if any(found.bootstrap_p is not None for found in fits):
        notes.append(
            "The bootstrap likelihood-ratio test compares each line with the one above, by up to "
            "99 simulated tables, so its lowest p is 0.01."
        )
    return notes


def fit_in_words(found: FitStatistics) -> str:
    """Return the likelihood, BIC and entropy of one fit, and how many starts reached it."""
    entropy = "" if found.entropy is None else f" and the entropy {found.entropy:.3f}"
    text = (
        f"The log-likelihood of {_classes(found.k)} is {number(found.log_likelihood, 3)}, with "
        f"{plural(found.parameters, 'parameter')} and n = {found.n:,}. "
        f"The BIC is {number(found.bic, 2)}{entropy}."
    )
    if found.starts > 1:
        text += f" {found.starts_at_best} of {found.starts} starts reached the best likelihood."
    return text


def fit_record(found: FitStatistics) -> dict[str, Any]:
    """Return the `"fit"` of the command line's JSON."""
    names = ("log_likelihood", "parameters", "aic", "bic", "entropy")
    return {name: getattr(found, name) for name in names}


def whole_fit_record(found: FitStatistics) -> dict[str, Any]:
    """Return every figure of a fit, for JSON."""
    return asdict(found) | {name: getattr(found, name) for name in _CRITERIA}
