"""The base class of compiled steps, and the values that go into one and come out of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.fields import Field, Placeholder
from kmeans_core.shape.formula.outputs import Grouping, Output
from kmeans_core.shape.formula.terms import inputs_of
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.learned import JoinShaping
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.steps import Join
from kmeans_core.shape.steps.base import BaseStep
from kmeans_core.shape.working import Passage

StepKind = TypeVar("StepKind", bound=BaseStep)


class StageInput(NamedTuple):
    """Holds the rows that reach a step, and which of the file's rows they came from."""

    frame: Frame
    place: int  # the number of steps before this one
    passages: Sequence[Passage]  # where the earlier steps sent the source's rows
    source_rows: int


class StageOutput(NamedTuple):
    """The rows that a step puts out, and what the user should be told about them."""

    frame: Frame
    passage: Passage | None = None  # where each incoming row went; None if the rows are unchanged
    notices: Sequence[Notice] = ()


class QueryWriter(Protocol):
    """The SQL operations from which steps build a model's query. `store/sql` implements them."""

    def filter_rows(self, test: Node) -> None: ...

    def add_column(self, output: Output) -> None: ...

    def group_rows(self, grouping: Grouping) -> None: ...

    def left_join(self, step: Join, keys: Sequence[Field]) -> None: ...


class Stage(ABC, Generic[StepKind]):
    """A step compiled for the columns that reach it.

    A subclass compiles in `__init__`, which raises `UserError` for a step that cannot work. There
    it sets `fields` if it changes the columns, and `trees` if it has formulas.
    """

    # How this step groups rows, if it does. Such a step needs all rows at once.
    grouping: Grouping | None = None
    lookup: Lookup | None = None  # the rows of the table that a stage joins; a query needs none

    def __init__(self, step: StepKind, compiler: RowCompiler) -> None:
        self.step, self.compiler = step, compiler
        self.fields: Mapping[str, Field] = compiler.fields  # the table's columns after this stage
        self.trees: Sequence[Node] = ()  # the expression trees of all the step's formulas

    @classmethod
    def with_defaults(cls, step: StepKind, frame: Frame, progress: Progress) -> StepKind:
        """Return the step with the choices that the user left open filled in from the values."""
        return step

    def attach(self, joined: JoinShaping, lookup: Lookup | None) -> None:
        """Give a step that joins another table that table's columns and rows."""
        raise NotImplementedError

    @abstractmethod
    def run(self, rows: StageInput, runner: Runner) -> StageOutput:
        """Apply the step to a whole table, or to one batch of a file."""

    @abstractmethod
    def write_sql(self, query: QueryWriter) -> None:
        """Add the step to a model's query."""

    def describe(self, frame: Frame) -> list[Notice]:
        """Return notices that state the step's choices, given the whole table that reaches it."""
        return []

    def why_no_rows(self, frame: Frame, runner: Runner) -> str:
        """Return the error message for when this step has removed every row."""
        return f"“{self.step.label()}” leaves no rows. Change that step."

    def direct_inputs(self) -> list[Placeholder]:
        """Return the columns and statistics that the step's own expressions read."""
        return inputs_of(self.trees)

    @cached_property
    def row_inputs(self) -> list[Placeholder]:
        """Return what the step's expressions read, plus the columns that z-scores group by."""
        found = self.direct_inputs()
        scalings = (self.compiler.context.scalings[i.index] for i in found if i.view == "mean")
        groups = [key for each in scalings for key in each.keys]
        return list(dict.fromkeys([*found, *groups]))
