"""Defines the state of a document: everything that Undo can bring back."""

from dataclasses import dataclass, field, replace

from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.lock import Lock, unlocked
from kmeans_core.run.looks import Look
from kmeans_core.run.reshaping import StepChange
from kmeans_core.run.result import Result
from kmeans_core.run.row_map import RowMap
from kmeans_core.run.segments.given_names import GivenName
from kmeans_core.run.segments.past_runs import PastRun, after_cluster_work, with_run
from kmeans_core.shape.steps import group_keys


@dataclass(frozen=True, eq=False)
class State:
    """Holds one step of Undo. A new field that holds row numbers must be mapped in `after`."""

    recipe: Recipe
    names: tuple[GivenName, ...] = ()
    pinned: tuple[Result, ...] = ()
    baseline: Baseline = field(default_factory=Baseline)
    # The name, note and colour of each cluster. None until a run has worked them out.
    looks: tuple[Look, ...] | None = None
    renumbers: bool = False  # whether the next run takes its numbers and edits from the last one
    # Whether the user has named, edited or saved clusters, after which Auto changes nothing.
    is_finished: bool = False
    # The earlier fits, which return if their settings do; the latest is last.
    past: tuple[PastRun, ...] = ()
    lock: Lock | None = None  # the locked clusters, in which rows are placed without fitting
    # The recipe, names and colours of locked clusters that a change of settings unlocked. Changing
    # back restores them.
    lapsed: tuple[Recipe, tuple[Look, ...] | None] | None = None

    def with_numbering(self, earlier: "State", *, has_looks: bool) -> "State":
        """Return a copy that records whether the next fit should reuse the last cluster numbers.

        It should not if the new settings bring their own cluster names or edits.
        """
        if self.recipe == earlier.recipe:
            return self
        if has_looks:
            return replace(self, renumbers=False)
        return replace(self, looks=None, renumbers=self.recipe.edits in ((), earlier.recipe.edits))

    def has_cluster_work_since(self, earlier: "State") -> bool:
        """Return whether the user edited, reordered or coloured clusters, or moved rows."""
        own, old = self.recipe, earlier.recipe
        if own != old:
            return replace(own, edits=old.edits, moves=old.moves) == old
        colors = [[look.color for look in state.looks or ()] for state in (self, earlier)]
        return colors[0] != colors[1]

    def with_cluster_work(self) -> "State":
        """Return a copy without remembered fits that would undo the latest cluster edit."""
        return replace(self, past=after_cluster_work(self.past), lapsed=None)

    def finished(self, shown: Result | None) -> "State":
        """Return a copy in which automatic choices are fixed, including the shown result's k."""
        recipe, past = self.recipe, self.past
        if shown:
            recipe = shown.with_k_written(recipe)
            past = (
                *past[:-1],
                *(replace(r, recipe=shown.with_k_written(r.recipe)) for r in past[-1:]),
            )
        return replace(self, recipe=recipe, past=past, is_finished=True)

    def remembering(self, result: Result) -> tuple[PastRun, ...]:
        """Return the remembered fits with this result added, unless its clusters are frozen."""
        if result.recipe.kept_from:
            return self.past
        return with_run(self.past, PastRun.of(result, self.names))

    @property
    def holds_lock(self) -> bool:
        return bool(self.recipe.kept_from and self.lock and self.lock.keeps(self.recipe))

    def with_lock_checked(self, earlier: "State") -> "State":
        """Return a copy whose clusters stay frozen only while the settings suit the frozen model.

        If the settings change back, the clusters are frozen again.
        """
        if self.lock and self.holds_lock:
            same = earlier.holds_lock and self.recipe.edits == earlier.recipe.edits
            looks = self.looks or (earlier.looks if same else None)
            return replace(
                self, recipe=self.lock.with_stored_z_scores(self.recipe), looks=looks, lapsed=None
            )
        if self.recipe.kept_from:
            lapsed = (earlier.recipe, earlier.looks) if earlier.holds_lock else None
            return replace(self, recipe=unlocked(self.recipe), lapsed=lapsed)
        if self.lapsed:
            old, looks = self.lapsed
            fields = ("edits", "moves", "kept_from", "kept_shaping", "locked_on")
            recipe = replace(self.recipe, **{name: getattr(old, name) for name in fields})
            if (
                group_keys(earlier.recipe.steps) != group_keys(old.steps)
                and recipe.steps == old.steps
            ):
                # Restore the settings from before the unlocking, since those made in between were
                # for another kind of row.
                recipe = old
            again = replace(self, recipe=recipe, looks=looks, renumbers=False, lapsed=None)
            if again.holds_lock:
                return again.with_lock_checked(again)
        return replace(self, recipe=unlocked(self.recipe))

    def after(self, reshaped: StepChange) -> "State":
        """Return a copy updated for the new table after filters, formulas or summaries changed."""
        recipe = reshaped.recipe
        stays_locked = replace(self, recipe=recipe).holds_lock
        return replace(
            self,
            recipe=recipe,
            baseline=reshaped.baseline,
            renumbers=not stays_locked,
            looks=self.looks if stays_locked else None,
            names=self.names_after(reshaped.rows),
            pinned=() if reshaped.rows.places is None else self.pinned,
        )

    def names_after(self, rows: RowMap) -> tuple[GivenName, ...]:
        """Return the user's cluster names with their rows renumbered, less any without rows."""
        names = (replace(given, rows=rows.found(given.rows)) for given in self.names)
        return tuple(given for given in names if len(given.rows))

    def replay_on(self, later: Recipe, wanted: Recipe) -> Recipe:
        """Merge a pending change of steps and columns into settings that were edited meanwhile."""
        changed = {c.name: c for c in wanted.columns if c != self.recipe.choice(c.name)}
        columns = tuple(changed.get(choice.name, choice) for choice in later.columns)
        return replace(
            later,
            steps=wanted.steps,
            columns=columns,
            kept_from=wanted.kept_from,
            kept_shaping=wanted.kept_shaping,
            locked_on=wanted.locked_on,
        )
