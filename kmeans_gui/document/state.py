"""All that Undo covers, and one step of Undo."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from PySide6.QtGui import QUndoCommand

from kmeans_core.insight.profiles.naming import GivenName
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.reshaping import Reshaped
from kmeans_core.run.result import Result


@dataclass(frozen=True, eq=False)
class State:
    """A new field that counts rows of the working table needs a line in `after`."""

    recipe: Recipe
    names: tuple[GivenName, ...] = ()
    pinned: tuple[Result, ...] = ()
    baseline: Baseline = field(default_factory=Baseline)

    def after(self, reshaped: Reshaped) -> "State":
        """The state for another working table."""
        names = (replace(given, rows=reshaped.rows.found(given.rows)) for given in self.names)
        return replace(
            self,
            recipe=reshaped.recipe,
            baseline=reshaped.baseline,
            names=tuple(given for given in names if len(given.rows)),
            pinned=self.pinned if reshaped.rows.keeps_all_in_place else (),
        )

    def redone_on(self, later: Recipe, wanted: Recipe) -> Recipe:
        """`later`, with the steps and the columns in which `wanted` differs from this state."""
        changed = {c.name: c for c in wanted.columns if c != self.recipe.choice(c.name)}
        columns = tuple(changed.get(choice.name, choice) for choice in later.columns)
        return replace(later, steps=wanted.steps, columns=columns)


class Edit(QUndoCommand):
    def __init__(self, text: str, enter: Callable[[State], None], old: State, new: State) -> None:
        super().__init__(text)
        self._enter, self._old, self._new = enter, old, new

    def undo(self) -> None:
        self._enter(self._old)

    def redo(self) -> None:
        self._enter(self._new)
