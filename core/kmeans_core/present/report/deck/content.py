"""Builds a deck: at most eight slides, one more for each segment, and any appendix."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names, plural
from kmeans_core.present import sentences
from kmeans_core.present.report.blocks import Report
from kmeans_core.present.report.content import NOTHING_TO_SHOW, sections_of
from kmeans_core.present.report.deck import moves, overview, trust
from kmeans_core.present.report.deck.portraits import portraits
from kmeans_core.present.report.deck.slides import Point, Slide
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.run.result import Result

# The keys of the report's parts that have main slides. All other parts form the appendix.
MAIN_PARTS = ("overview", "outcome", "curves", "profile", "changes", "clusters")
# The report parts that have more detail than their main slide holds. That detail is added if there
# is an appendix.
_CONTINUED = ("curves", "changes")


def describe_deck(
    shown: Disclosure, title: str = "", parts: Collection[str] = MAIN_PARTS,
    pinned: Sequence[Result] = (),
) -> Report:  # fmt: skip
    """Build a report whose `slides` are the main ones, and whose sections are the appendix."""
    appendix = [key for key in parts if key not in MAIN_PARTS]
    appendix += [key for key in parts if appendix and key in _CONTINUED]
    sections, slides = sections_of(shown, appendix, pinned), [*_main_slides(shown, parts)]
    if not (slides or sections):
        raise UserError(NOTHING_TO_SHOW)
    result, summary, today = shown.result, shown.summary, date.today()
    found = f"{result.counted(result.rows_used)} in {plural(result.k, 'segment')}"
    title = " ".join(title.split())
    about = [found] * bool(title)
    if result.rows_used < result.table.n_rows:
        about.append(f"Based on {result.rows_used:,} of {result.counted(result.table.n_rows)}")
    if rows := result.table.source_rows:
        about.append(f"A sample of {rows:,} rows")
    if result.source.input.is_external:
        about.append(f"Source: {sentences.table_title(result.source)}")
    elif files := result.source.input.files:
        about.append(f"Source: {join_names([file.name for file in files])}")
    about.append(f"{today.day} {today:%B %Y}")
    return Report(
        title or found, " · ".join(about), summary.noun, summary.cards, result.colors, sections,
        slides,
    )  # fmt: skip


def _main_slides(shown: Disclosure, parts: Collection[str]) -> Iterator[Slide]:
    summary, has_several = shown.summary, shown.result.k > 1
    if "overview" in parts:
        points = [*_key_points(shown)] if has_several else []
        points += [trust.in_short(shown, explained=len(points) < 2)] if has_several else []
        yield overview.sizes(summary, points)
        if has_several:
            yield overview.at_a_glance(summary)
    if "outcome" in parts:
        yield from overview.outcome_rates(summary)
    if "curves" in parts:
        yield from overview.curves(summary)
    if "profile" in parts:
        yield from overview.differences(summary, shown.evidence)
    if "clusters" in parts:
        yield from portraits(shown)
    if "changes" in parts and shown.result.earlier:
        yield moves.what_changed(shown)
    if "overview" in parts and has_several:
        yield trust.trust(shown)


def _key_points(shown: Disclosure) -> Iterator[Point]:
    """Yield the opening slide's side notes: on the outcome, who moved, and the weakest segment."""
    summary = shown.summary
    if (outcome := summary.outcome) and outcome.leader is not None:
        yield overview.outcome_point(outcome, summary)
    if shown.result.earlier and (changes := shown.changes).moves and changes.moves.in_both:
        yield moves.movement(changes, changes.moves, summary.noun)
    yield from overview.other_end(summary)
