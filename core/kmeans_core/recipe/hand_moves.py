"""Defines the setting that holds the rows which the user moved to another cluster by hand."""

from collections.abc import Mapping, Sequence
from typing import Any, assert_never

from msgspec import Struct, structs

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.wording import plural, shortened
from kmeans_core.recipe.edits import Edit, LeaveOut, Merge, Renumber, Split, in_order
from kmeans_core.recipe.setting import CommandOption, Setting
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule, choose_rule
from kmeans_core.tables.table import Table

# The most rows moved by hand. Each is an option of the copied command, which a shell must accept.
MOST_HAND_MOVES = 1_000
TOO_MANY_MOVES = f"Up to {MOST_HAND_MOVES:,} rows can be moved by hand. For more, split and merge."


class HandMove(Struct, frozen=True):
    """A user's manual move of the rows with one id to a cluster, which overrides the model."""

    column: str  # the column of ids; if empty, `id` is the row's number in the file, from 1
    id: str
    cluster: int  # the cluster that the row moves to, counted from 0 after all edits
    rule: IdRule = "exact"


def renumber_moves(moves: Sequence[HandMove], numbers: Mapping[int, int]) -> tuple[HandMove, ...]:
    """Renumber the clusters that rows were moved to by hand, dropping moves to removed ones."""
    return tuple(
        structs.replace(move, cluster=numbers[move.cluster])
        for move in moves
        if move.cluster in numbers
    )


def moves_after_edit(moves: Sequence[HandMove], edit: Edit, k: int) -> tuple[HandMove, ...]:
    """Return the user's manual moves of rows, updated for a merge or other edit of the clusters."""
    groups = [[cluster] for cluster in range(k) if cluster not in edit.clusters]
    match edit:
        case Merge():
            groups.insert(min(edit.clusters), [*edit.clusters])
        case Renumber():
            groups = [[cluster] for cluster in in_order(edit.clusters, k)]
        case Split():
            return tuple(moves)
        case LeaveOut():
            pass
        case _:
            assert_never(edit)
    return renumber_moves(moves, {old: new for new, group in enumerate(groups) for old in group})


def moves_not_in_model(moves: Sequence[HandMove]) -> list[Notice]:
    """Return a warning that a saved model ignores rows moved by hand, if there are any."""
    text = (
        f"A model holds no ids, so it ignores what you moved by hand ({plural(len(moves), 'row')})."
        " Export and New data keep those moves."
    )
    return [Notice("moves-not-in-model", text)] if moves else []


class HandMoves(Setting):
    def check(self, value: Any) -> None:
        if len(value) > MOST_HAND_MOVES:
            raise UserError(TOO_MANY_MOVES)

    def words(self, value: Any) -> str:
        return f"{len(value):,}"

    def sentence(self, value: Any) -> str:
        return f"The analyst moved {plural(len(value), 'row')} by hand." if value else ""

    def options(self, value: Any) -> list[CommandOption]:
        return [
            (self.flag, [f"{m.column}={m.id}" if m.column else m.id, str(m.cluster + 1)])
            for m in value
        ]

    def arguments(self) -> dict[str, dict[str, Any]]:
        pairs = {"nargs": 2, "action": "append", "metavar": ("[COLUMN=]ID", "N")}
        return {self.flag: {"help": self.about, **pairs}}

    def for_table(self, value: Any, table: Table) -> Any:
        """Return manual moves of rows to clusters, from pairs or a dictionary of the two."""
        pairs = value.items() if isinstance(value, Mapping) else value
        rules: dict[str, IdRule] = {"": "exact"}
        moves = []
        for row, number in pairs:
            if not str(number).isdecimal():
                raise UserError(f'"{shortened(str(number))}" is no cluster to move a row to.')
            column, row_id = _column_and_id(str(row).strip(), table)
            if column not in rules:
                rules[column] = choose_rule(table.column(column))
            moves.append(HandMove(column, row_id, int(number) - 1, rules[column]))
        return tuple(moves)


def _column_and_id(words: str, table: Table) -> tuple[str, str]:
    """Split "COLUMN=ID" in two, though either side may hold a "=". A row number has no column."""
    if words.isdecimal():
        return "", str(int(words))
    names = [column.name for column in table.columns]
    for place in (place for place, letter in enumerate(words) if letter == "="):
        if found := names_alike(words[:place], names):
            return found[0], words[place + 1 :]
    raise UserError(
        f'"{shortened(words)}" names no row to move. Give a row number, or COLUMN=ID with a '
        "column of the table."
    )
