"""Puts the profile table's tests into words: each statistic, and notes on how they were made."""

from collections.abc import Iterator, Mapping

import numpy as np

from kmeans_core.base.wording import join_names, number, plural
from kmeans_core.insight.contrasts.pairs import ALPHA
from kmeans_core.insight.contrasts.significance import Significance
from kmeans_core.present.grid import Cell, NumberCell
from kmeans_core.present.summary.evidence import ColumnTest, Evidence
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.store.view_state import TableStyle


def statistic_cell(test: Significance) -> Cell:
    """Return a test's statistic as journals print it, such as "F(3, 30) = 4.12"."""
    if np.isnan(test.p):
        return Cell("–")
    # The degrees of freedom are separated by a comma, so they take no thousands separator.
    freedom = ", ".join(f"{each:.{int(each < 100)}f}".removesuffix(".0") for each in test.freedom)
    # The no-break space lets a narrow cell wrap before the equals sign, and not after it.
    opening = f"{test.symbol}({freedom}) =\N{NO-BREAK SPACE}"
    text = opening + number(test.statistic, 2 if test.statistic < 100 else 0)
    return Cell(text, figures=(NumberCell(text, test.statistic, f'"{opening}"#,##0.00'),))


def design_in_words(recipe: Recipe) -> str:
    """Return words such as "the strata (Region) and primary sampling units (School)", or ""."""
    parts = ("strata", recipe.strata), ("primary sampling units", recipe.psu)
    named = [f"{part} ({name})" for part, name in parts if name]
    return f"the {join_names(named)}" if named else ""


def inference_notes(
    evidence: Evidence, style: TableStyle, tests: Mapping[str, ColumnTest],
    labels: Mapping[str, str],
) -> Iterator[str]:  # fmt: skip
    """Yield notes that say which tests were made. `labels` has the columns that are shown."""
    recipe, shown = evidence.findings.result.recipe, [name for name in labels if name in tests]
    design = design_in_words(recipe)
    count = plural(int(np.isfinite([test.p for test in tests.values()]).sum()), "test")
    of_means, of_ranks = "Welch's analysis of variance of the means", "the Kruskal–Wallis rank test"
    of_shares = "Pearson's χ² test"
    if design:
        of_means, of_ranks = (f"the adjusted Wald test of the {own}" for own in ("means", "ranks"))
        of_shares = "the Rao–Scott F test of the shares"
    yield (
        "Effect size: η² for numbers, and Cramér's V for categories. "
        f"p: {of_ranks if style == 'median' else of_means}, or {of_shares}. "
        f"Holm p: with Holm's correction for {count}."
    )
    if style != "median" and (skewed := [labels[n] for n in shown if tests[n].by_ranks]):
        yield (
            "Too skewed for a test of means in clusters of these sizes, and so given "
            f"{of_ranks}: {join_names(skewed, len(skewed))}."
        )
    if any(tests[name].pairs for name in shown):
        yield (
            f"Pairwise: clusters that share no letter differ at p < {ALPHA}, by the row's test on "
            "that pair, with Holm's correction for the row's pairs."
        )
    if design:
        yield f"Intervals and tests allow for {design}."
    elif recipe.row_weight:
        yield (
            "The tests take the weights for sampling weights (linearised standard errors, and "
            "the Rao–Scott correction). They do not allow for strata or sampling units."
        )
    yield (
        "Columns used for clustering have no p-value: the clusters were made to differ in "
        "them, so a test would find a difference even in noise."
    )
