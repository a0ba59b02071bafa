"""Says what a new run has lost of the user's work on the clusters."""

from collections.abc import Iterable

from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import join_names, plural
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.result import Result


def names_dropped(names: Iterable[str]) -> list[Notice]:
    """Return the notice that no cluster has these names any longer, if there are any."""
    if not (lost := [f"“{name}”" for name in dict.fromkeys(names) if name]):
        return []
    are = "that name is" if len(lost) == 1 else "those names are"
    text = f"No cluster now matches {join_names(lost, len(lost), 'or')}, so {are} not in use."
    return [Notice("names-dropped", text)]


def losses(before: Recipe, names: Iterable[str], result: Result) -> list[Notice]:
    """Return notices of the user's cluster names, edits and moves that a new run has lost."""
    notices = names_dropped(name for name in names if name not in result.names)
    edits = before.in_effect("edits")
    if result.recipe.in_effect("edits")[: len(edits)] != edits:
        text = (
            "The clusters that you merged, split or left out are not there now, so those edits "
            "are dropped."
        )
        notices.append(Notice("edits-dropped", text))
    if (count := len(before.moves) - len(result.recipe.moves)) > 0:
        text = f"Moves by hand to a cluster that is gone are dropped ({plural(count, 'row')})."
        notices.append(Notice("moves-dropped", text))
    return notices
