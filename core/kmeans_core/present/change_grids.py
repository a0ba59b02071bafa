"""Builds tables and sentences that compare two files: who changed cluster, and column drift."""

from dataclasses import dataclass

from kmeans_core.base.wording import level_label, number, percent, shortened
from kmeans_core.insight.drift import LARGE, SOME, Band, Drift
from kmeans_core.insight.moves import ABSENT, NO_CLUSTER, Moves
from kmeans_core.insight.profiles.profile import value_text
from kmeans_core.present.grid import Cell, Grid, Heading, Row
from kmeans_core.run.new_data.changes import Changes
from kmeans_core.tables.table import Column

_LEVEL_WORDS = {"steady": "Steady", "some": "Some", "large": "Large"}
_LEVEL_SHADES = {"steady": 0.0, "some": 0.45, "large": 1.0}
_NO_CLUSTER = "No cluster"
_NOTABLE_GAPS = 0.05  # a change this large in the share of missing cells is reported
# Values outside the earlier file's range are reported if this share of the rows has them.
_NOTABLE_BEYOND = 0.02
_NOTABLE_MEAN = 0.1  # a column's medians are shown too if its mean changed by this fraction


def changes_in_words(changes: Changes) -> str:
    """Return a sentence on how many rows changed cluster, are new or are gone."""
    moves, earlier = changes.moves, changes.earlier.table
    if moves is None:
        rows = changes.result.counted(changes.result.table.n_rows)
        return f"{rows}, against {earlier.n_rows:,} in {earlier.name}."
    masses, share = changes.masses(moves), ""
    if in_both := masses[:ABSENT, :ABSENT].sum():
        moved = masses[:ABSENT, :ABSENT][~moves.stays[:ABSENT, :ABSENT]].sum()
        share = f" ({percent(moved / in_both)}{' by weight' * bool(changes.weights)})"
    return (
        f"{moves.moved:,} of {changes.result.counted(moves.in_both)} changed cluster{share}. "
        f"{moves.new:,} new, {moves.gone:,} gone."
    )


def fit_in_words(changes: Changes) -> str:
    """Return a sentence on whether the earlier clusters still fit new data, or were refitted."""
    if not (kept_from := changes.result.recipe.kept_from):
        return "The clusters were found again in the new data."
    if changes.result.recipe.locked_on:
        return "The clusters were found again in the new data, and then locked."
    fit = "but no longer fit well" if changes.reasons_to_refit else "and still fit"
    return f"The clusters of {kept_from} are locked, {fit}."


@dataclass(frozen=True)
class MovesTable:
    """Holds a cross-table of row counts, with earlier clusters down and present ones across."""

    grid: Grid
    starts: list[int]  # the earlier cluster of each row of the grid, or `NO_CLUSTER` or `ABSENT`
    # The present cluster of each column of the grid, or None for the total that moved out.
    ends: list[int | None]


def moves_table(changes: Changes, moves: Moves) -> MovesTable:
    """Return the table of how many rows went from each earlier cluster to each present one."""
    counts, names = moves.counts, changes.earlier.model.names
    masses = changes.masses(moves)
    starts = [*range(len(names)), *[NO_CLUSTER] * bool(counts[NO_CLUSTER].any()), ABSENT]
    ends: list[int | None] = [*range(changes.result.k)]
    ends += [*[NO_CLUSTER] * bool(counts[:, NO_CLUSTER].any()), None, ABSENT]

    def cell(start: int, end: int | None) -> Cell:
        if end is None:
            moved_out = ~moves.stays[start] & (start >= 0)
            moved_out[ABSENT] = False
            count, mass = int(counts[start] @ moved_out), masses[start] @ moved_out
        else:
            count, mass = int(counts[start, end]), masses[start, end]
        if not count:
            return Cell("·")
        stays = end is not None and bool(moves.stays[start, end])
        is_move = end is not None and min(start, end) >= 0 and not stays
        share = mass / (masses[start].sum() or 1)
        shade = min(1.0, 0.1 + 3 * share) if is_move else -0.5 * share * stays
        tip = f"{move_in_words(start, end)}: {changes.result.counted(count)}, {percent(share)}."
        return Cell(f"{count:,}", shade, f"{tip} Click to see them.")

    def row(start: int) -> Row:
        words = {NO_CLUSTER: _NO_CLUSTER, ABSENT: "New"}.get(start) or names[start]
        cluster = start if start >= 0 else None
        short = shortened(words, 44 if changes.result.k <= 4 else 26)
        return Row(short, lambda i: cell(start, ends[i]), words, cluster=cluster)

    words = {NO_CLUSTER: _NO_CLUSTER, None: "Moved out", ABSENT: "Gone"}
    headings = [Heading(words[end]) if end in words else Heading("", end, end) for end in ends]
    return MovesTable(Grid(headings, [row(start) for start in starts]), starts, ends)


def move_in_words(start: int, end: int | None) -> str:
    """Return a label for a change of cluster between two files: "From 2 to 3" or "New in 1"."""
    before, now = ("no cluster" if c == NO_CLUSTER else str((c or 0) + 1) for c in (start, end))
    if start == ABSENT:
        return f"New in {now}"
    if end is None or end == ABSENT:
        return f"{'Moved out of' if end is None else 'Gone from'} {before}"
    return f"From {before} to {now}"


def drift_grid(changes: Changes) -> Grid:
    """Return a table of each clustered column's figures before and now, with its drift."""
    headings = _headings(changes, "Index", "Drift")
    return Grid(headings, [row for each in changes.drifts for row in _drift_rows(each)])


def _headings(changes: Changes, *others: str) -> list[Heading]:
    """Return the headings Before, Now and `others`, noting if weights could not be used."""
    note = " (not weighted)" * bool(changes.result.recipe.row_weight and not changes.weights)
    return [*map(Heading, (f"Before{note}", f"Now{note}", *others))]


def _drift_rows(drift: Drift) -> list[Row]:
    """Return a column's row of the drift table, and minor rows that explain its verdict."""
    column = drift.column
    tip = (
        f"Population stability index {drift.index:.2f}. From {SOME} it is some drift, and from "
        f"{LARGE} a large one, unless the rows are so few that chance explains it."
    )
    is_chance = drift.level == "steady" and drift.index >= SOME
    verdict = Cell(
        "Within chance" if is_chance else _LEVEL_WORDS[drift.level], _LEVEL_SHADES[drift.level], tip
    )
    if drift.value is None:
        label = column.title
        texts = [value_text(column, mean) for mean in (drift.before, drift.now)]
    else:
        label = level_label(column.title, drift.value)
        texts = [percent(drift.before), percent(drift.now)]
    about = "The mean." if drift.value is None else "The value whose share changed most."
    index = Cell(number(drift.index, 2), tip=tip)
    rows = [Row(label, [*map(Cell, texts), index, verdict].__getitem__, about)]
    if drift.value is not None:
        return rows

    def add(label: str, before: str, now: str) -> None:
        rows.append(Row(label, [*map(Cell, (before, now, "", ""))].__getitem__, minor=True))

    # Add the median too, because the mean alone can mislead: it may stay while most rows shift, or
    # follow a few outliers.
    mean_moved = abs(drift.now - drift.before) > _NOTABLE_MEAN * abs(drift.before)
    if drift.level != "steady" or mean_moved:
        add("median", *(value_text(column, median) for median in drift.medians))
        if band := drift.band:
            add(_band_label(column, band), percent(band.before), percent(band.now))
    if abs(drift.gaps[1] - drift.gaps[0]) >= _NOTABLE_GAPS:
        add("missing", *map(percent, drift.gaps))
    if drift.level != "steady" and drift.beyond >= _NOTABLE_BEYOND:
        add("outside the earlier range", "", percent(drift.beyond))
    return rows


def _band_label(column: Column, band: Band) -> str:
    """Return a label such as "rows over 30, up to 120"."""
    ends = ("after" if column.kind == "date" else "over", band.over), ("up to", band.up_to)
    words = (f"{word} {value_text(column, end)}" for word, end in ends if end is not None)
    return f"rows {', '.join(words)}"


def shares_grid(changes: Changes) -> Grid:
    """Return a table of each cluster's share of the rows, before and now."""
    result, (before, now) = changes.result, changes.shares

    def row(cluster: int) -> Row:
        new = float(now[cluster])
        cells = [Cell("–"), Cell(percent(new)), Cell("–")]
        was = changes.same[:, cluster]
        # Show a change in share only if the cluster's earlier counterparts were not split.
        if was.any() and changes.same[was].sum() == was.sum():
            old = float(was @ before)
            shade = max(-1.0, min(1.0, 7 * (new - old)))
            cells[::2] = Cell(percent(old)), Cell(f"{100 * (new - old):+z.1f} points", shade)
        return Row(result.names[cluster], cells.__getitem__, cluster=cluster)

    headings = _headings(changes, "Change")
    return Grid(headings, [row(cluster) for cluster in range(result.k)])
