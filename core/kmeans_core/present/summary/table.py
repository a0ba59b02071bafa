"""Builds the summary's profile table, either plain or with tests as in a journal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.wording import capitalised, join_names, level_label, plural
from kmeans_core.insight.contrasts.pairs import letters
from kmeans_core.insight.contrasts.significance import cramers_v
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile
from kmeans_core.present.grid import Cell, Grid, Heading, NumberCell, Row, shade_of
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import ColumnTest, Evidence
from kmeans_core.present.summary.highlights import AmountTotals, Outcome
from kmeans_core.present.summary.inference import inference_notes, statistic_cell
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import TableStyle, ViewState

STYLES: dict[TableStyle, str] = {
    "plain": "Means and shares",
    "mean": "Mean (SD), n (%) and tests",
    "median": "Median (quartiles), n (%) and tests",
}
# A series over time is shown whole if it has at most this many columns: a year's weeks.
_LONGEST_WHOLE_SERIES = 53
# The most clustered columns that the table shows by default. The same limit holds for unused ones.
MOST_SUMMARY_COLUMNS = 50
MOST_LEVEL_ROWS = 12  # a category's commonest levels get a row each, and the rest share one
_FEW_KNOWN = 0.8  # the table gives a column's count of known values if their share is below this


@dataclass(frozen=True, eq=False)
class SummaryTable:
    """Holds the summary's profile table and its footnotes."""

    grid: Grid  # a column for each cluster, one for all rows, and then any effect size and p-values
    notes: tuple[str, ...]  # the table's footnotes
    columns: tuple[str, ...]  # the names of the data columns that this table describes
    tests: Mapping[str, ColumnTest]  # the tests that the table shows, by column name


def _main_columns(profiles: Sequence[Profile], series: Sequence[Sequence[str]]) -> list[Profile]:
    """Return the first columns' profiles, and those of any short ordered set, such as months."""
    shown = {found.column.name for found in profiles[:MOST_SUMMARY_COLUMNS]}
    shown.update(name for each in series if len(each) <= _LONGEST_WHOLE_SERIES for name in each)
    return [found for found in profiles if found.column.name in shown]


def _with_series_in_order(
    profiles: Sequence[Profile], series: Sequence[Sequence[str]]
) -> list[Profile]:
    """Sort column profiles so that ordered sets, such as months, come last and in their order."""
    places = {name: place for place, name in enumerate(name for each in series for name in each)}
    return sorted(profiles, key=lambda found: places.get(found.column.name, -1))


def _in_chosen_order(profiles: Sequence[Profile], chosen: Sequence[str]) -> list[Profile]:
    by_name = {found.column.name: found for found in profiles}
    return [by_name[name] for name in dict.fromkeys(chosen) if name in by_name]


def table_of(
    result: Result, evidence: Evidence, view: ViewState, totals: AmountTotals | None,
    outcome: Outcome | None, most_lines: int | None = None,
) -> SummaryTable:  # fmt: skip
    """Build the profile table in the style and with the columns that `view` chooses.

    If it chooses no columns, unused ones are added only while the table fits in `most_lines`.
    """
    style, chosen, series = view.table_style, view.table_columns, result.recipe.series
    used, others = (
        _in_chosen_order(group, chosen)
        if chosen is not None
        else _with_series_in_order(_main_columns(group, series), series)
        for group in (evidence.used, evidence.others)
    )
    is_paper = style != "plain" and result.k > 1
    tests = {}
    if is_paper:
        # By default the table shows the columns that differ most, so the correction for multiple
        # tests must count the hidden ones too.
        shown = others + [p for p in evidence.others if outcome and p.column.name == outcome.column]
        among = evidence.others if chosen is None else shown
        tests = evidence.tests(among, medians=style == "median")
    lines = _Lines(result, evidence, style, tests, is_paper)
    rows = [*lines.sizes(totals)]
    if outcome:
        rows += [Row("Outcome"), *lines.outcome(outcome)]
    if most_lines and chosen is None:
        others = [found for found in others if not evidence.repeated(found)]
        lengths = np.cumsum([len([*lines.column(found)]) for found in (*used, *others)])
        others = others[: np.count_nonzero(len(rows) + lengths[len(used) :] <= most_lines)]
    repeating = [found for found in others if evidence.repeated(found)]
    linked = [found for found in repeating if evidence.linked_by_formula(found)]
    sections = [
        ("Used for clustering", used),
        ("Not used for clustering", [found for found in others if found not in repeating]),
        ("Linked to used columns by a formula", linked),
        ("Repeats of used columns", [found for found in repeating if found not in linked]),
    ]
    sections = [section for section in sections if section[1]]
    # If the user chose the columns, order the sections by where each one's first column is in that
    # choice.
    if chosen is not None:
        sections.sort(key=lambda section: chosen.index(section[1][0].column.name))
    for title, group in sections:
        rows.append(Row(title))
        rows += [row for found in group for row in lines.column(found)]
    headings = [Heading(name, i, i) for i, name in enumerate(result.names)] + [
        Heading(f"All {result.rows_are}")
    ]
    headings += [*map(Heading, ("Effect size", "Statistic", "p", "Holm p"))] if is_paper else []
    notes = [*_notes(result, style)]
    if is_paper:
        labels = {found.column.name: evidence.label(found) for found in shown}
        notes += inference_notes(evidence, style, tests, labels)
    if linked:
        notes.append(
            "A column that a used formula reads, or that shares an input with a used column, "
            "had a say in the clusters. A difference in it is not a finding."
        )
    if len(repeating) > len(linked):
        notes.append(
            "That the clusters differ in a column which repeats a used one is not a finding."
        )
    rated = (p.column for p in used if isinstance(p, NumberProfile))
    for scale in dict.fromkeys(result.recipe.choice(c.name).order or c.style.order for c in rated):
        steps = ", ".join(f"{place} {word}" for place, word in enumerate(scale, 1))
        notes += [f"Ratings count as {steps}."] if scale else []
    if hidden := len(evidence.used) + len(evidence.others) - len(used) - len(others):
        notes.append(f"Not shown: {plural(hidden, 'more column')}.")
    names = tuple(found.column.name for _, group in sections for found in group)
    listed = {*names, outcome.column} if outcome else {*names}
    made = {name: t for name, t in tests.items() if name in listed and not np.isnan(t.p)}
    return SummaryTable(Grid(headings, rows), tuple(notes), names, made)


def _notes(result: Result, style: TableStyle) -> Iterator[str]:
    known = f"the {result.rows_are} that have a value"
    yield {
        "plain": f"Means, and shares of {known}.",
        "mean": f"Mean (standard deviation), or n (% of {known}).",
        "median": f"Median (lower to upper quartile), or n (% of {known}).",
    }[style]
    if weight := result.recipe.row_weight:
        itself = f" and {weight} itself" if weight in result.model.preparation.spans else ""
        yield f"All figures but the counts of rows{itself} are weighted by {weight}."


def _single(figure: NumberCell, shade: float = 0.0) -> Cell:
    return Cell(figure.text, shade, figures=(figure,))


@dataclass(frozen=True)
class _Lines:
    result: Result
    evidence: Evidence
    style: TableStyle
    tests: Mapping[str, ColumnTest]
    has_tests: bool

    def sizes(self, totals: AmountTotals | None) -> Iterator[Row]:
        result = self.result
        yield _row(
            capitalised(result.rows_are),
            [_single(figures.plain(n)) for n in (*result.sizes, result.rows_used)],
        )
        label = "Weighted share" if result.recipe.row_weight else f"Share of {result.rows_are}"
        decimals = int(self.style != "plain" or min(result.shares) < 0.01)
        yield _row(label, [_single(figures.share(s, decimals)) for s in (*result.shares, 1)])
        if totals:
            yield _row(f"{totals.label}, total", [*map(_single, totals.totals)])
            shares = [_single(figures.share(share.value, decimals)) for share in totals.shares]
            yield _row(f"{totals.label}, share of total", shares)

    def outcome(self, outcome: Outcome) -> Iterator[Row]:
        found = self.evidence.named(outcome.column)
        assert found is not None
        effects = found.effects
        if isinstance(found, CategoryProfile):
            effects = effects[:, figures.telling_level(found)]
        cells = [_single(v, shade_of(e)) for v, e in zip(outcome.values, effects, strict=True)]
        yield _row(outcome.label, [*cells, *self._tests(found)], tip=outcome.caveat)
        ends = zip(outcome.intervals, outcome.lows, outcome.highs, strict=True)
        intervals = [Cell(words, figures=(low, high)) for words, low, high in ends]
        yield _row("95% interval", intervals, minor=True, parts=("from", "to"))
        if outcome.lifts:
            tip = "The cluster's figure as a multiple of that in all rows."
            yield _row("lift", [*map(_single, outcome.lifts)], minor=True, tip=tip)
        yield from self._pairs(found)

    def column(self, found: Profile) -> Iterator[Row]:
        label, tip, tests = self.evidence.label(found), found.column.name, self._tests(found)
        if originals := self.evidence.repeated(found):
            link = "linked to" if self.evidence.linked_by_formula(found) else "repeats"
            label += (
                f" ({link} {join_names([self.evidence.labels[name] for name in originals], 2)})"
            )
        if isinstance(found, NumberProfile):
            cells, parts = self._numbers(found)
            yield _row(label, [*cells, *tests], tip=tip, parts=parts)
            is_rating = self.style != "plain" and found.column.style.order
            if is_rating and (answers := self.evidence.answers(found)):
                yield from self._levels(answers)
        elif found.outcome is not None or (len(found.levels) == 2 and self.style == "plain"):
            # Show only one of a category's two levels, since it implies the other.
            level = figures.telling_level(found)
            row = self._shares(found, [level], tests)
            yield replace(row, label=level_label(label, found.levels[level]), tip=tip)
        else:
            yield _row(label, [*[Cell()] * len(found.known), *tests], tip=tip)
            yield from self._levels(found)
        enough = _FEW_KNOWN if self.style == "plain" else 1
        if found.known[-1] < enough * self.result.rows_used:
            known = [_single(figures.plain(count)) for count in found.known]
            yield _row("rows with a value", known, minor=True)
        yield from self._pairs(found)

    def _pairs(self, found: Profile) -> Iterator[Row]:
        if (test := self.tests.get(found.column.name)) and test.pairs:
            cells = [Cell(own or "–") for own in letters(test.pairs, self.result.k)]
            yield _row("pairwise", cells, "Clusters that share no letter differ.", minor=True)

    def _tests(self, found: Profile) -> list[Cell]:
        if not self.has_tests:
            return []
        if isinstance(found, NumberProfile):
            symbol, size = "η²", self.evidence.spread(found).eta_squared
        else:
            symbol, size = "V", cramers_v(found)
        effect = NumberCell(f"{symbol} {size:.2f}", size, f'"{symbol} "0.00')
        test = self.tests.get(found.column.name)
        effect_cell = Cell("–") if np.isnan(size) else _single(effect)
        if test is None:
            return [effect_cell]
        p_values = (_single(figures.p_value(p)) for p in (test.p, test.p_corrected))
        return [effect_cell, statistic_cell(test.overall), *p_values]

    def _numbers(self, found: NumberProfile) -> tuple[list[Cell], tuple[str, ...]]:
        shown: list[tuple[NumberCell, ...]]
        if self.style == "median":
            quartiles = self.evidence.quartiles(found)
            lower, middle, upper = quartiles.T
            decimals = replace(found, quartiles=quartiles).quartile_decimals
            shown = [
                tuple(figures.in_units(found, value, decimals) for value in three)
                for three in zip(middle, lower, upper, strict=True)
            ]
            form, parts = "{} ({} to {})", [*figures.QUARTILES]
        else:
            middle, form, parts = found.means, "{}", []
            shown = [(figures.in_units(found, mean),) for mean in middle]
            if self.style == "mean":
                deviations = self.evidence.spread(found).deviations
                pairs = zip(shown, deviations, strict=True)
                shown = [(*mean, figures.difference(found, sd)) for mean, sd in pairs]
                form, parts = "{} ({})", ["mean", "SD"]
        cells = []
        for own, value, effect in zip(shown, middle, found.effects, strict=True):
            text = "–" if np.isnan(value) else form.format(*(figure.text for figure in own))
            if self.style == "plain":
                text = figures.with_answer(text, found, value)
            agrees = np.sign(value - middle[-1]) == np.sign(effect)
            cells.append(Cell(text, shade_of(effect) if agrees else 0.0, figures=own))
        return cells, tuple(parts)

    def _levels(self, found: CategoryProfile) -> Iterator[Row]:
        # A rating shows all of its answers, even those that nobody gave.
        is_scale = bool(found.column.style.order)
        order = [i for i in figures.levels_in_order(found) if is_scale or found.counts[-1, i]]
        if own := self.result.recipe.choice(found.column.name).order:
            # The user's order holds in the table even if the column is not clustered on.
            places = {level: place for place, level in enumerate(own)}
            order.sort(key=lambda level: places.get(found.levels[level], len(own)))
        common = np.argsort(-found.masses[-1], kind="stable")[:MOST_LEVEL_ROWS]
        is_short = len(order) <= MOST_LEVEL_ROWS + 1 or is_scale
        rest = [] if is_short else [level for level in order if level not in common]
        for level in order:
            if level not in rest:
                yield replace(self._shares(found, [level]), label=found.levels[level], minor=True)
        if rest:
            label = plural(len(rest), "other value")
            yield replace(self._shares(found, rest), label=label, minor=True)

    def _shares(self, found: CategoryProfile, levels: list[int], tests: Sequence[Cell] = ()) -> Row:
        shares, counts = found.shares[:, levels].sum(axis=1), found.counts[:, levels].sum(axis=1)
        effects = found.effects[:, levels[0]] * (len(levels) == 1)
        is_plain = self.style == "plain"
        is_rare = found.outcome is not None and figures.share_decimals(shares) > 0
        decimals = int(is_rare or not is_plain)
        cells = []
        for share, count, effect in zip(shares, counts, effects, strict=True):
            part = figures.share(share, decimals)
            if is_plain or np.isnan(share):
                cells.append(_single(part, shade_of(effect)))
            else:
                n = figures.plain(count)
                cells.append(Cell(f"{n.text} ({part.text})", shade_of(effect), figures=(n, part)))
        return _row("", [*cells, *tests], parts=() if is_plain else ("n", "%"))


def _row(
    label: str, cells: Sequence[Cell], tip: str = "", minor: bool = False,
    parts: tuple[str, ...] = (),
) -> Row:  # fmt: skip
    """Return a row of these cells. Any further columns are empty."""
    return Row(label, lambda i: cells[i] if i < len(cells) else Cell(), tip, minor, parts=parts)
