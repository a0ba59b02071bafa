"""Gives a report's sections their figures, with whatever identifies a few people removed."""

import re
from dataclasses import replace
from functools import cached_property

from kmeans_core.base.progress import Progress
from kmeans_core.insight.profiles.profile import CategoryProfile, Profile
from kmeans_core.insight.rules.explain import Explanation
from kmeans_core.present import privacy
from kmeans_core.present.command_line import command_for
from kmeans_core.present.map_axes import Axis
from kmeans_core.present.summary.cards import Card
from kmeans_core.present.summary.content import Summary, summarise
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.recipe.hand_moves import HandMove
from kmeans_core.run.compare.two_runs import Comparison, compare
from kmeans_core.run.findings import Findings
from kmeans_core.run.locking import as_fitted
from kmeans_core.run.new_data.changes import Changes, changes_of
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.people import FEWEST_PEOPLE, WITHHELD, tiny_clusters
from kmeans_core.store.privacy.rare_columns import rare_columns, refuse_rare_columns
from kmeans_core.store.view_state import ViewState

_MOST_COLUMNS_COMPARED = 50


def as_described(result: Result) -> Result:
    """Return the result with ids and rare values masked in its settings, for a report to print."""
    described, fitted = privacy.with_private_recipe(result), result.recipe.locked_on
    if fitted:
        fitted = replace(fitted, steps=privacy.with_private_recipe(as_fitted(result)).recipe.steps)
    moves = tuple(HandMove(move.column, WITHHELD, move.cluster) for move in result.recipe.moves)
    return replace(described, recipe=replace(described.recipe, moves=moves, locked_on=fitted))


class Disclosure:
    """Holds a result's figures after the privacy checks.

    Each is computed on first use, which can be slow, so call it from a worker thread.
    """

    def __init__(
        self, result: Result, findings: Findings, view: ViewState, progress: Progress,
        table_lines: int | None = None,
    ) -> None:  # fmt: skip
        """Mask the result's names and recipe. `table_lines` limits the profile table's length."""
        refuse_rare_columns(result)
        self._table_lines, self._rare_columns = table_lines, rare_columns(result)
        self.described = described = as_described(result)
        # The command line holds no automatic cluster names, so it needs no masking of them.
        self.command = self.masked(command_for(described, with_folder=False))
        result = privacy.with_private_names(result, findings.used_profiles(progress))
        self.result = replace(result, notices=tuple(privacy.private_notices(result)))
        self.findings, self.view, self.progress = findings, view, progress
        self._screened: dict[Profile, Profile | None] = {}

    def masked(self, text: str) -> str:
        """Return a text that lists columns, without the names that hold a rare value."""
        for number, name in enumerate(sorted(self._rare_columns, key=len, reverse=True), 1):
            # Match any punctuation between the name's words, since the command line may have quoted
            # or escaped it.
            words = r"\W+".join(map(re.escape, re.findall(r"\w+", name)))
            text = re.sub(rf"(?<!\w){words}(?!\w)", f"(rare column {number})", text)
        return text

    @cached_property
    def summary(self) -> Summary:
        """Return the summary of the result, without rare values or tiny clusters' figures."""
        result = replace(self.result, recipe=self.described.recipe)
        summary = summarise(
            result, self.findings, self.view, self.progress, self._screen, self._table_lines
        )
        return replace(summary, cards=tuple(map(self._private_card, summary.cards)))

    @cached_property
    def evidence(self) -> Evidence:
        """Return the profiles that may be shown, with their labels."""
        return Evidence.of(self.findings, self._screen, self.progress)

    @cached_property
    def explanation(self) -> Explanation:
        return privacy.private_explanation(self.findings.explanation(self.progress), self.result)

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        return privacy.private_axes(self.result, self.view, self._profiles)

    def comparison(self, other: Result) -> Comparison:
        """Return the comparison with another run, without figures that reveal a few rows."""
        comparison = compare(self.result, other, self.progress)
        this, other = comparison.this, comparison.other
        pairs = (
            (privacy.private_profile(here, this), privacy.private_profile(there, other))
            for here, there in comparison.profiles
        )
        profiles = [(here, there) for here, there in pairs if here and there]
        # Drop hidden columns from the list of those that separate the clusters too: a high share
        # would reveal that a rare value has its own cluster.
        shown = {here.column.name for here, _ in profiles}
        ours, theirs = (
            {name: share for name, share in shares.items() if name in shown}
            for shares in comparison.drivers
        )
        # Show no means if the two runs differ by only a few rows, whose values could be found by
        # subtraction.
        apart = this.rows_used + other.rows_used - 2 * int(comparison.overlap.counts.sum())
        if 0 < apart < FEWEST_PEOPLE:
            profiles = []
        other = privacy.with_private_names(other, Findings(other).used_profiles(self.progress))
        return replace(
            comparison,
            this=privacy.with_private_recipe(this),
            other=privacy.with_private_recipe(other),
            profiles=profiles[:_MOST_COLUMNS_COMPARED],
            drivers=(ours, theirs),
        )

    @cached_property
    def changes(self) -> Changes:
        """Return the changes since the earlier file, without columns that have hidden figures.

        Drift covers all rows, so the hidden figures could be found from it by subtraction.
        """
        changes = changes_of(self.result, self.progress)
        values = {
            found.column.name: (None, *(shown.levels if isinstance(shown, CategoryProfile) else ()))
            for found in self.findings.used_profiles(self.progress)
            if (shown := self._screen(found, True)) and shown.known[-1] == found.known[-1]
        }
        drifts = [each for each in changes.drifts if each.value in values.get(each.column.name, ())]
        return replace(changes, drifts=drifts)

    @cached_property
    def _profiles(self) -> list[Profile]:
        used = (self._screen(p, True) for p in self.findings.used_profiles(self.progress))
        others = (self._screen(p, False) for p in self.findings.other_profiles(self.progress))
        return [*filter(None, used), *filter(None, others)]

    def _screen(self, found: Profile, used: bool) -> Profile | None:
        if found not in self._screened:
            self.progress.check()
            is_fit = found.known[-1] > 0 and (used or not privacy.may_name_people(found))
            is_fit = is_fit and found.column.name not in self._rare_columns
            self._screened[found] = privacy.private_profile(found, self.result) if is_fit else None
        return self._screened[found]

    def _private_card(self, card: Card) -> Card:
        if not tiny_clusters(self.result)[card.cluster]:
            return card
        sentence = "Too few rows to describe without showing them."
        return replace(card, amount="", outcome="", facts=(), sentence=sentence)
