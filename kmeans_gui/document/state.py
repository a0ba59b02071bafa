"""All that Undo covers."""

from dataclasses import dataclass, field, replace

from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.looks import Look
from kmeans_core.run.reshaping import RowMap, StepChange
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import GivenName, followed


@dataclass(frozen=True, eq=False)
class State:
    """A new field that counts rows of the working table needs a line in `after`."""

    recipe: Recipe
    names: tuple[GivenName, ...] = ()
    pinned: tuple[Result, ...] = ()
    baseline: Baseline = field(default_factory=Baseline)
    # Of the recipe's clusters, by number. Until it has been run, None lets them follow their rows.
    looks: tuple[Look, ...] | None = None
    renumbers: bool = False  # the run is still to take the numbers and edits of the one on screen

    def replacing(self, earlier: "State", *, has_looks: bool) -> "State":
        """As it stands after an edit. A recipe that comes with looks or edits is taken as it is."""
        if self.recipe == earlier.recipe:
            return self
        if has_looks:
            return replace(self, renumbers=False)
        return replace(self, looks=None, renumbers=self.recipe.edits in ((), earlier.recipe.edits))

    def dressed(self, result: Result, earlier: Result | None) -> Result:
        """`result` with its names, notes and colours. `earlier` was on screen before it."""
        if self.looks is not None and result.recipe == self.recipe:
            return result.with_looks(self.looks)
        return result.with_looks(followed(result, self.names, earlier))

    def after(self, change: StepChange) -> "State":
        """The state for another working table."""
        return replace(
            self,
            recipe=change.recipe,
            baseline=change.baseline,
            renumbers=self.renumbers or change.recipe.kept_shaping != self.recipe.kept_shaping,
            looks=None,
            names=self.names_after(change.rows),
            pinned=() if change.rows.places is None else self.pinned,
        )

    def names_after(self, rows: RowMap) -> tuple[GivenName, ...]:
        names = (replace(given, rows=rows.found(given.rows)) for given in self.names)
        return tuple(given for given in names if len(given.rows))

    def redone_on(self, later: Recipe, wanted: Recipe) -> Recipe:
        """`later`, with the steps and the columns in which `wanted` differs from this state."""
        changed = {c.name: c for c in wanted.columns if c != self.recipe.choice(c.name)}
        columns = tuple(changed.get(choice.name, choice) for choice in later.columns)
        return replace(
            later,
            steps=wanted.steps,
            columns=columns,
            kept_from=wanted.kept_from,
            kept_shaping=wanted.kept_shaping,
        )
