"""Builds the sections of a report that only latent classes and mixtures have."""

from collections.abc import Iterator, Sequence

import numpy as np

from kmeans_core.present.mixture_fits import fit_in_words, fits_grid, notes_on_fits
from kmeans_core.present.report.blocks import AnswersPlot, Picture, Section, TableBlock
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.summary.answers import AnswerPanel, answers_grid
from kmeans_core.run.compare.fit_table import fit_table, has_fit_table
from kmeans_core.run.result import Result

_MOST_ANSWERS = 16  # one picture shows at most this many answers, so that it fits a slide


def answer_plots(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    """Yield the profile plot, in as many pictures as it needs."""
    if panels := shown.summary.answers:
        names = [card.name for card in shown.summary.cards]
        lead = "Each line shows how likely a member of one class is to give each answer."
        pictures = [
            Picture("A line for each class through its answers", AnswersPlot(some, names))
            for some in _for_each_picture(panels)
        ]
        yield Section("Profile plot of the answers", lead, pictures)


def answer_table(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    """Yield the figures of the profile plot."""
    if panels := shown.summary.answers:
        names = [card.name for card in shown.summary.cards]
        note = "Each row counts by its probability of the class. Gaps are left out."
        table = TableBlock(answers_grid([_class_shares(shown.result), *panels], names), [note])
        yield Section("Answer probabilities", "", [table])


def _class_shares(result: Result) -> AnswerPanel:
    """Return each class's mean probability, which for a fitted class is its share in the model."""
    assert result.memberships is not None
    memberships, weights = np.nan_to_num(result.memberships), result.groups.weights
    sums = memberships.sum(axis=0) if weights is None else weights @ memberships
    return AnswerPanel("", (), ("Share of the class",), sums[:, None] / sums.sum())


def _for_each_picture(panels: Sequence[AnswerPanel]) -> list[list[AnswerPanel]]:
    pictures: list[list[AnswerPanel]] = [[]]
    for panel in panels:
        if sum(len(each.labels) for each in (*pictures[-1], panel)) > _MOST_ANSWERS:
            pictures.append([])
        pictures[-1].append(panel)
    return pictures


def fit_sections(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    """Yield the table of the fit for each number of classes."""
    if has_fit_table(result := shown.result):
        fits = fit_table(shown.findings, shown.progress)
        lead = fit_in_words(result.fit) if result.fit else ""
        table = TableBlock(fits_grid(fits), notes_on_fits(fits))
        yield Section("Fit by number of classes", lead, [table])
