"""The edits that an analyst makes to a fit's clusters: merge, split, leave out and renumber.

Each edit uses the cluster numbers that the edit before it left. Clusters are counted from 0 here,
and from 1 in options and messages.
"""

from argparse import ArgumentTypeError
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names
from kmeans_core.recipe.setting import CommandOption, Setting, several
from kmeans_core.tables.table import Table


class Merge(Struct, frozen=True, tag="merge"):
    """Joins clusters into one, which takes the lowest of their numbers."""

    clusters: tuple[int, ...]


class Split(Struct, frozen=True, tag="split"):
    """Divides a cluster in two. The larger half keeps its number, and the other comes last."""

    clusters: tuple[int]


class LeaveOut(Struct, frozen=True, tag="leave-out"):
    """Removes clusters. Their rows get no cluster, and no other row moves."""

    clusters: tuple[int, ...]


class Renumber(Struct, frozen=True, tag="renumber"):
    """Puts these clusters first, in this order. Any others follow."""

    clusters: tuple[int, ...]


Edit = Merge | Split | LeaveOut | Renumber

# For each kind of edit: its command-line flag, an example, its help text and its wording.
_KINDS: dict[type[Edit], tuple[str, str, str, str]] = {
    Merge: ("--merge", "2+3", "Join these clusters.", "merged {}"),
    Split: ("--split", "1", "Divide this cluster in two.", "split {}"),
    LeaveOut: ("--leave-out", "4", "Give this cluster's rows no cluster.", "left out {}"),
    Renumber: ("--renumber", "3+1+2", "Put the clusters in this order.", "renumbered from {}"),
}


def regrouping(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Return the user's merges, splits and removals of clusters, without the renumberings."""
    return tuple(edit for edit in edits if not isinstance(edit, Renumber))


def in_order(first: Sequence[int], k: int) -> list[int]:
    """Return the numbers of all `k` clusters, with those in `first` moved to the front."""
    return list(dict.fromkeys([*first, *range(k)]))


def then_renumbered(edits: Sequence[Edit], order: Sequence[int]) -> tuple[Edit, ...]:
    """Return the user's edits of the clusters, followed by a renumbering to this order.

    Two renumberings in a row become one, and one that changes nothing is dropped.
    """
    if edits and isinstance(last := edits[-1], Renumber):
        earlier = in_order(last.clusters, len(order))
        edits, order = edits[:-1], [earlier[number] for number in order]
    return (*edits, *([] if [*order] == sorted(order) else [Renumber(tuple(order))]))


class Edits(Setting):
    def words(self, value: Any) -> str:
        done = (_KINDS[type(e)][3].format(join_names(_numbers(e), len(e.clusters))) for e in value)
        return "; ".join(done) or "none"

    def sentence(self, value: Any) -> str:
        return f"The analyst edited the clusters: {self.words(value)}." if value else ""

    def from_keyword(self, flag: str, given: Any, earlier: Any) -> Any:
        """Add cluster edits from a keyword: `merge="2+3"`, `[2, 3]` or `[(2, 3), (1, 2)]`."""
        items, read = [*several(given)], self.arguments()[flag]["type"]
        if flag != _KINDS[Split][0] and all(isinstance(item, int) for item in items):
            items = [items] if items else []
        try:
            return (*earlier, *(read("+".join(map(str, several(item)))) for item in items))
        except ArgumentTypeError as error:
            raise UserError(f"{error}.") from None

    def for_table(self, value: Any, table: Table) -> Any:
        return tuple(value)

    def options(self, value: Any) -> list[CommandOption]:
        return [(_KINDS[type(edit)][0], ["+".join(_numbers(edit))]) for edit in value]

    def arguments(self) -> dict[str, dict[str, Any]]:
        return {
            flag: {"help": about, "action": "append", "metavar": like, "type": _reader(kind, like)}
            for kind, (flag, like, about, _) in _KINDS.items()
        }


def _numbers(edit: Edit) -> list[str]:
    return [str(cluster + 1) for cluster in edit.clusters]


def _reader(kind: Any, example: str) -> Callable[[str], Edit]:
    def read(words: str) -> Edit:
        numbers = [number.strip() for number in words.split("+")]
        if not all(map(str.isdecimal, numbers)) or (kind is Split and len(numbers) > 1):
            raise ArgumentTypeError(f'"{words}" is not written as in {example}')
        return kind(tuple(int(number) - 1 for number in numbers))

    return read
