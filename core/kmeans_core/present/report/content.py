"""Builds a report's sections, with the main findings first and the methods last."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names, percent
from kmeans_core.insight.rules.explain import RuleNode
from kmeans_core.present import change_grids, result_grids, sentences
from kmeans_core.present.grid import Cell, Grid, Heading, Row
from kmeans_core.present.report import blocks, checks
from kmeans_core.present.report.blocks import (
    Block,
    Finding,
    Picture,
    Report,
    Section,
    Series,
    TableBlock,
    Text,
)
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.report.earlier import earlier_names
from kmeans_core.present.report.methods import methods_blocks
from kmeans_core.present.report.mixtures import answer_plots, answer_table, fit_sections
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.answers import has_answers
from kmeans_core.present.summary.cards import Card
from kmeans_core.present.summary.content import Summary
from kmeans_core.present.summary.highlights import Outcome, in_a_sentence
from kmeans_core.run.compare.by_k import separation_by_k, stability_by_k
from kmeans_core.run.compare.fit_table import has_fit_table
from kmeans_core.run.compare.two_runs import raw_run
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.people import FEWEST_PEOPLE
from kmeans_core.store.view_state import ViewState

ALL_PARTS = "all"  # the keyword that selects every part of the report
NOTHING_TO_SHOW = "The chosen sections have nothing to show for this result. Choose others."
# The most leaves in one picture of the rule tree. More would need type under 10 points on a slide.
_MOST_LEAVES = 12
_WITHHELD = (
    f"Clusters and values with under {FEWEST_PEOPLE} people are not described, nor counted in the "
    "figures of all rows. Columns that may identify people are left out."
)


def _series(shown: Disclosure) -> list[Series]:
    summary, cards = shown.summary, shown.summary.cards
    weighted = "Weighted share" if shown.result.recipe.row_weight else "Share"
    shares = [figures.share(card.share, int(card.share < 0.01)) for card in cards]
    series = [Series(f"{weighted} of {summary.noun}", shares, [f"{c.rows:,}" for c in cards])]
    if totals := summary.totals:
        sums = ["" if np.isnan(total.value) else total.text for total in totals.totals[:-1]]
        series.append(Series(f"Share of {in_a_sentence(totals.label)}", totals.shares[:-1], sums))
    if outcome := summary.outcome:
        lifts = ["" if np.isnan(lift.value) else lift.text for lift in outcome.lifts[:-1]]
        series.append(Series(outcome.label, outcome.values[:-1], lifts or [""] * len(cards), False))
    return series


def _overview(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    summary = shown.summary
    found = [_size_finding(summary)]
    if (outcome := summary.outcome) and outcome.leader is not None and shown.result.k > 1:
        found.insert(0, _outcome_finding(outcome, summary))
    verdict = sentences.trust_in_words(shown.findings, shown.progress)
    yield Section("", "", [blocks.Overview(found, verdict, _series(shown))])


def _size_finding(summary: Summary) -> Finding:
    cards, noun = summary.cards, summary.noun
    if (totals := summary.totals) and totals.leader is not None:
        return Finding(totals.headline, f"They are {_called(cards[totals.leader])}.")
    if totals and totals.are_held_equal and totals.headline and len(cards) > 1:
        return Finding(totals.headline, "The clusters were drawn to make these totals equal.")
    if len(cards) == 1:
        return Finding(f"All {noun} are in one cluster", "")
    largest = max(cards, key=lambda card: card.share)
    headline = f"The largest cluster holds {percent(largest.share)} of the {noun}"
    headline += ", by weight" * summary.is_weighted
    return Finding(headline, f"It is {_called(largest)}.")


def _outcome_finding(outcome: Outcome, summary: Summary) -> Finding:
    card = summary.cards[outcome.leader or 0]
    highest, whole = outcome.values[card.cluster].text, outcome.values[-1].text
    label = f"“{outcome.label}”" if outcome.is_rate else outcome.label
    return Finding(
        f"{label} is highest in cluster {card.cluster + 1}, at {highest}",
        f"That is “{card.name}”. Among all {summary.noun} it is {whole}. {outcome.caveat}".strip(),
    )


def _called(card: Card) -> str:
    return f"cluster {card.cluster + 1}, “{card.name}”"


def _profile(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    if (lines := shown.summary.profile) and shown.result.k > 1:
        lead = (
            f"Each cluster against all {shown.summary.noun}, in the columns that part them most. "
            "Distances from the average are in standard deviations."
        )
        # Group the columns by the cluster that is highest in them, so that the pattern is easy to
        # see.
        ordered = sorted(lines, key=lambda line: int(np.nan_to_num(line.effects[:-1]).argmax()))
        yield Section("What sets the clusters apart", lead, [blocks.ProfileChart(ordered)])


def _curves(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    summary = shown.summary
    lead = f"Each curve is the mean of a cluster's {summary.noun}, without their gaps."
    for curves in summary.curves:
        plot = blocks.CurvesPlot(curves, [card.name for card in summary.cards])
        yield Section(curves.title, lead, [Picture("A curve for each cluster", plot)])


def _outcome(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    if (outcome := shown.summary.outcome) and outcome.leader is not None:
        lead = f"Each line spans a 95% confidence interval. {outcome.caveat}".strip()
        headline = _outcome_finding(outcome, shown.summary).headline
        yield Section(f"{outcome.label}, by cluster", lead, [blocks.Rates(outcome, headline)])


def _clusters(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    noun = shown.summary.noun
    rules = [sentences.rules_in_words(own, noun) if own else [] for own in shown.explanation.rules]
    yield Section("The clusters", "", [blocks.Cards(rules, shown.summary.profile, _series(shown))])


def _table(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    table, lead = (
        shown.summary.table,
        f"Orange is above all {shown.summary.noun}, and blue is below.",
    )
    grid = replace(table.grid, rows=[*map(_narrowed, table.grid.rows)])
    yield Section("Profile table", lead, [TableBlock(grid, [*table.notes, _WITHHELD])])


def _narrowed(row: Row) -> Row:
    """Return a table row made narrower for print: no rating words, and quartiles on a new line."""

    def cell(place: int) -> Cell:
        found = row.cell(place) if row.cell else Cell()
        match [figure.text for figure in found.figures]:
            case [only]:
                return replace(found, text=only)
            case [median, lower, upper] if not np.isnan(found.figures[0].value):
                return replace(found, text=f"{median}\n({lower} to {upper})")
        return found

    return replace(row, cell=cell) if row.cell else row


def _map(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    plot = blocks.MapPlot(shown.result, shown.axes)
    lead = f"The dots are the {shown.summary.noun}, and those that are alike lie close together."
    yield Section("Map", lead, [Picture(f"The {shown.summary.noun}, coloured by cluster", plot)])


def _firmness(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    result, findings, progress = shown.result, shown.findings, shown.progress
    if result.k == 1:
        return
    scores = findings.silhouette(progress), findings.stability(progress)
    rows = []
    for i, name in enumerate([*result.names, f"All {result.rows_are}"]):
        both = (figures.plain([*score.per_cluster, score.overall][i], 2) for score in scores)
        cells = [Cell(figure.text, figures=(figure,)) for figure in both]
        rows.append(Row(name, cells.__getitem__, cluster=i if i < result.k else None))
    notes = [
        "Separation is how much nearer rows are to their cluster than to the next, from -1 to 1.",
        "Stability is how fully a cluster comes back when the rows are resampled, from 0 to 1.",
    ]
    table = TableBlock(Grid([Heading("Separation"), Heading("Stability")], rows), notes)
    yield Section(
        "How firm the clusters are", sentences.trust_in_words(findings, progress), [table]
    )


def _scores(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    result, findings, progress = shown.result, shown.findings, shown.progress
    if not result.recipe.kept_from:
        clusterer = findings.clusterer(progress)
        suggestion = result.suggestion or clusterer.suggestion(progress)
        curve, stability = dict(clusterer.curve(progress)), stability_by_k(findings, progress)
        plot = blocks.ScoresPlot(
            result, curve, suggestion.k, separation_by_k(findings, progress), stability
        )
        picture = Picture("Scores for each number of clusters", plot)
        used = "" if suggestion.k == result.k else f" This report uses {result.k}."
        yield Section("The number of clusters", suggestion.reason + used, [picture])


def _tree(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    if (explanation := shown.explanation).tree.question:
        right = f"{percent(explanation.accuracy)} of the {shown.summary.noun}"
        lead = f"These questions place {right} right."
        branches = [*_branches(explanation.tree, "")]
        for number, (answers, branch) in enumerate(branches, 1):
            title = "Telling the clusters apart"
            if answers:
                title += f" ({number} of {len(branches)})"
                lead = f"The whole tree places {right} right. This part comes after:{answers}"
            yield Section(title, lead, [Picture("A decision tree", branch)])


def _branches(node: RuleNode, answers: str) -> Iterator[tuple[str, RuleNode]]:
    """Yield subtrees small enough for a slide, each with the answers that lead to it."""
    yes, no = node.yes, node.no
    if _leaves(node) > _MOST_LEAVES and node.question and yes and no and yes.yes and no.yes:
        for answer, branch in ("Yes", yes), ("No", no):
            yield from _branches(branch, f"{answers} {node.question.text}? {answer}.")
    else:
        yield answers, node


def _leaves(node: RuleNode) -> int:
    return _leaves(node.yes) + _leaves(node.no) if node.yes and node.no else 1


def _comparison(shown: Disclosure, pinned: Sequence[Result]) -> Iterator[Section]:
    """Yield sections that compare with a run that the user kept, or with one on raw values."""
    result, pin = shown.result, shown.view.compare
    other = pinned[pin] if pin is not None and pinned[pin].recipe != result.recipe else None
    if other is None and (pinned or shown.view.compares_runs):
        pin, other = None, raw_run(result, shown.progress)
    if other is None:
        return
    comparison, title = shown.comparison(other), sentences.other_run_title(pin)
    where = f"Where the rows of each cluster go in {title}."
    moved = TableBlock(result_grids.moved_grid(comparison)[0], [where])
    settings = sentences.settings_in_words(comparison, title)
    yield Section(f"Compared with {title}", f"{comparison.summary} {settings}", [moved])
    about = "How much each column drives each run"
    yield Section(about, "", [Picture(about, blocks.DriversPlot(comparison.drivers, title))])
    both = TableBlock(result_grids.side_by_side(comparison, title))
    yield Section("Both runs side by side", "", [both])


def _changes(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    if shown.result.earlier is None:
        return
    changes = shown.changes
    tables: list[Block] = [
        TableBlock(
            change_grids.shares_grid(changes),
            [f"Each cluster's share of the {shown.summary.noun}."],
        )
    ]
    if changes.moves:
        names = earlier_names(changes, shown.result.names)
        moves = change_grids.moves_table(changes, changes.moves).grid
        rows = [r if r.cluster is None else replace(r, label=names[r.cluster]) for r in moves.rows]
        about = "Rows by their earlier cluster (down) and their present one (across)."
        tables.append(TableBlock(replace(moves, rows=[replace(r, tip="") for r in rows]), [about]))
    if changes.drifts:
        tables.append(
            TableBlock(
                change_grids.drift_grid(changes), ["Means and shares of the clustered columns."]
            )
        )
    lead = f"{change_grids.changes_in_words(changes)} {change_grids.fit_in_words(changes)}"
    yield Section(f"Since {changes.earlier.table.name}", lead, tables)


def _methods(shown: Disclosure, _: Sequence[Result]) -> Iterator[Section]:
    methods, references = methods_blocks(shown)
    yield Section("Methods", "", methods)
    yield Section("References", "", [Text(reference, "note") for reference in references])


@dataclass(frozen=True)
class ReportPart:
    """Describes a part of the report that the user can tick. It may yield no section."""

    # The part's name. It also names a workbook's sheet, so it has at most 31 characters.
    label: str
    sections: Callable[[Disclosure, Sequence[Result]], Iterator[Section]]


PARTS = {
    "overview": ReportPart("Overview", _overview),
    "outcome": ReportPart("Outcome", _outcome),
    "curves": ReportPart("Curves", _curves),
    "answers": ReportPart("Profile plot of the answers", answer_plots),
    "probabilities": ReportPart("Answer probabilities", answer_table),
    "profile": ReportPart("Profile chart", _profile),
    "changes": ReportPart("Changes since the earlier file", _changes),
    "clusters": ReportPart("Each cluster", _clusters),
    "table": ReportPart("Profile table", _table),
    "centres": ReportPart("Centres in z units", checks.centers_section),
    "map": ReportPart("Map", _map),
    "dendrogram": ReportPart("Dendrogram", checks.dendrogram_section),
    "tree": ReportPart("Decision tree", _tree),
    "firmness": ReportPart("Separation and stability", _firmness),
    "replication": ReportPart("Replication", checks.replication_section),
    "scores": ReportPart("Number of clusters", _scores),
    "fits": ReportPart("Fit by number of classes", fit_sections),
    "comparison": ReportPart("Comparison", _comparison),
    "methods": ReportPart("Methods and references", _methods),
}


def parts_on_offer(result: Result, view: ViewState, pinned: Sequence[Result]) -> list[str]:
    """Return the keys of the parts to offer, leaving out those that would surely be empty."""
    idle = {
        "outcome": not view.outcome,
        "curves": not result.recipe.series,
        "answers": not has_answers(result),
        "probabilities": not has_answers(result),
        "fits": not has_fit_table(result),
        "changes": result.earlier is None,
        "centres": view.table_style == "plain",
        "dendrogram": not result.recipe.algorithm.builds_tree,
        "replication": view.discovery is None,
        "comparison": not (pinned or view.compares_runs),
    }
    return [key for key in PARTS if not idle.get(key)]


def sections_of(
    shown: Disclosure, parts: Collection[str], pinned: Sequence[Result]
) -> list[Section]:
    """Return the sections of the chosen `parts`. Raise `UserError` for an unknown part."""
    if unknown := [key for key in parts if key not in PARTS]:
        known = join_names([*PARTS, ALL_PARTS], len(PARTS) + 1, "or")
        raise UserError(f'A report has no section "{unknown[0]}". Choose from {known}.')
    chosen = (part for key, part in PARTS.items() if key in parts)
    return [
        replace(section, part=part.label)
        for part in chosen
        for section in part.sections(shown, pinned)
    ]


def describe(
    shown: Disclosure,
    title: str = "",
    parts: Collection[str] = PARTS,
    pinned: Sequence[Result] = (),
) -> Report:
    """Build a report of the chosen `parts`. Raise `UserError` if they have nothing to show."""
    if not (sections := sections_of(shown, parts, pinned)):
        raise UserError(NOTHING_TO_SHOW)
    result, summary, today = shown.result, shown.summary, date.today()
    title = " ".join(title.split())
    is_whole = result.rows_used == result.table.n_rows and not result.table.source_rows
    about = [
        summary.overview if title else "",
        sentences.table_title(result.source),
        "" if is_whole and not result.recipe.row_weight else sentences.rows_in_words(result),
        today.isoformat(),
    ]
    subtitle = " · ".join(filter(None, about))
    return Report(
        title or summary.overview, subtitle, summary.noun, summary.cards, result.colors, sections
    )
