"""The step that adds another table's columns to the rows with the same key: a left join."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike, fspath
from typing import Any, ClassVar, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names
from kmeans_core.shape.steps.base import (
    BaseStep,
    Flag,
    FlagValue,
    parse_definition,
    write_definition,
)
from kmeans_core.shape.steps.summarise import Aggregate, id_rule
from kmeans_core.tables.ids import IdRule

SUGGESTED = "suggested"  # the value of --join-summary that leaves the summaries to the app


class JoinKey(Struct, frozen=True):
    """A column of the table and one of the joined table, whose values must be the same id."""

    column: str
    theirs: str
    ids: IdRule | None = None  # how the keys are compared; if None, the app chooses from the values

    def words(self) -> str:
        return self.column if self.column == self.theirs else f"{self.column} = {self.theirs}"


def words_for_keys(keys: Sequence[JoinKey]) -> str:
    """Return the keys as a phrase, such as "Store and Week = Period"."""
    return join_names([key.words() for key in keys], len(keys))


class JoinedColumn(Struct, frozen=True):
    """A column that a join adds: its new name, and its name in the joined table or its summary."""

    name: str
    theirs: str


class _Detail(NamedTuple):
    """The value of a flag that changes the `Join` just before it."""

    flag: str
    change: Callable[["Join"], "Join"]

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        if not (steps and steps[-1].join):
            raise UserError(f"{self.flag} must come straight after --join. In Python, after join.")
        return [*steps[:-1], self.change(steps[-1])]


def _pair(text: str) -> tuple[str, str]:
    """Split NAME=OTHER_NAME. A single name stands for both."""
    return parse_definition(text) if "=" in text else (text.strip(), text.strip())


def _pair_text(name: str, theirs: str) -> str:
    return name if name == theirs and "=" not in name else write_definition(name, theirs)


def _on(text: str) -> _Detail:
    return _Detail("--on", lambda step: replace(step, on=(*step.on, JoinKey(*_pair(text)))))


def _ids(text: str) -> _Detail:
    rule = id_rule(text)

    def change(step: "Join") -> "Join":
        if not step.on:
            raise UserError("--join-ids must come after --on. In Python, after on.")
        return replace(step, on=tuple(replace(key, ids=key.ids or rule) for key in step.on))

    return _Detail("--join-ids", change)


def _column(text: str) -> _Detail:
    new = JoinedColumn(*_pair(text))
    return _Detail("--join-columns", lambda step: replace(step, columns=(*step.columns, new)))


def _summary(text: str) -> _Detail:
    new = () if text == SUGGESTED else (Aggregate(*parse_definition(text)),)
    return _Detail(
        "--join-summary", lambda step: replace(step, summaries=(*(step.summaries or ()), *new))
    )


def _sheet(text: str) -> _Detail:
    return _Detail("--join-sheet", lambda step: replace(step, sheet=text))


def _from_python(given: Any) -> list[FlagValue]:
    """Parse the keyword `join`: a file, a list of files, or each file's keys in a dictionary."""
    files = [given] if isinstance(given, str | PathLike) else given
    keys = files if isinstance(files, Mapping) else dict.fromkeys(files, ())
    return [Join.of(file, *([on] if isinstance(on, str) else on)) for file, on in keys.items()]


class Join(BaseStep, frozen=True, tag="join"):
    """Adds columns of another table by key. It never adds or drops a row.

    The step only names that table. `WorkingTables` holds its rows, and so does a project.
    """

    table: str  # the joined table's path until it has been read, and then its name
    # The keys to join on; if empty, the app finds them from the values.
    on: tuple[JoinKey, ...] = ()
    # The columns to add; if empty, the app adds all but the keys.
    columns: tuple[JoinedColumn, ...] = ()
    # Unless None, the table is first summarised to one row for each key. If empty, the app fills
    # in the summaries that it suggests.
    summaries: tuple[Aggregate, ...] | None = None
    sheet: str | None = None

    flags: ClassVar[Mapping[str, Flag]] = {
        "--join": Flag(
            "FILE",
            lambda text: Join(text),
            "Add this file's columns to the rows with the same key.",
            from_python=_from_python,
        ),
        "--on": Flag(
            "COLUMN[=THEIR_COLUMN]",
            _on,
            "The keys of --join. Without any, the app finds them from the values.",
            takes_several=True,
        ),
        "--join-ids": Flag("RULE", _ids, "When two values of --on are the same, as for --ids."),
        "--join-columns": Flag(
            "NAME[=THEIR_COLUMN]", _column, "The columns for --join to add.", takes_several=True
        ),
        "--join-summary": Flag(
            "NAME=FORMULA",
            _summary,
            f"First summarise the file of --join for each key. With {SUGGESTED}, the app chooses.",
        ),
        "--join-sheet": Flag("NAME", _sheet, "The sheet of the workbook of --join."),
    }

    @classmethod
    def of(cls, file: str | PathLike[str], *on: str) -> Self:
        """Return the step that joins a file, on keys that are written as for --on."""
        return cls(fspath(file), tuple(JoinKey(*_pair(text)) for text in on))

    @property
    def join(self) -> Self:
        return self

    def new_columns(self) -> list[str]:
        return [column.name for column in self.columns]

    def columns_named(self) -> set[str]:
        return {key.column for key in self.on}

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        if not self.summaries:
            return self
        summaries = (replace(each, formula=rewrite(each.formula)) for each in self.summaries)
        return replace(self, summaries=tuple(summaries))

    def key_words(self) -> str:
        return words_for_keys(self.on)

    def label(self, title: Callable[[str], str] = str) -> str:
        return f"+ {self.table}"

    def details(self) -> list[str]:
        summaries = [f"{each.name} = {each.formula}" for each in self.summaries or ()]
        added = join_names(self.new_columns(), 12)
        return [f"matched by {self.key_words()}", *(summaries or [f"adds {added}"])]

    def description(self) -> str:
        return f"Joined {self.table} ({'; '.join(self.details())})"

    def methods_clause(self) -> str:
        columns = self.details()[1:] if self.summaries else self.new_columns()
        return (
            f"{join_names(columns, len(columns))} came from {self.table} by a left join on "
            f"{self.key_words()}"
        )

    def options(self) -> list[tuple[str, list[str]]]:
        options = [("--join", [self.table])]
        options += [("--join-sheet", [self.sheet])] if self.sheet else []
        for key in self.on:
            options.append(("--on", [_pair_text(key.column, key.theirs)]))
            options += [("--join-ids", [key.ids])] if key.ids else []
        if self.summaries is not None:
            written = [write_definition(each.name, each.formula) for each in self.summaries]
            options += [("--join-summary", [text]) for text in written or [SUGGESTED]]
        columns = [_pair_text(column.name, column.theirs) for column in self.columns]
        return options + [("--join-columns", columns)] * bool(columns)
