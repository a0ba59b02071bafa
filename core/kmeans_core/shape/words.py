"""Says in plain words what a step does, for the bar of steps, the report and an export's notes."""

from collections.abc import Callable, Sequence

from kmeans_core.base.wording import join_names, shortened
from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_core.shape.selection import selection_in
from kmeans_core.shape.steps import Compute, Filter, Step, Summarise

# Each test's verb, its opposite, and its verb beside a date.
_VERBS = {
    "=": ("is", "is not", "is"),
    "in": ("is", "is not", "is"),
    "<>": ("is not", "is", "is not"),
    ">": ("is above", "is not above", "is after"),
    ">=": ("is at least", "is not at least", "is on or after"),
    "<": ("is below", "is not below", "is before"),
    "<=": ("is at most", "is not at most", "is on or before"),
    "between": ("is from", "is not from", "is from"),
    "contains": ("contains", "does not contain", "contains"),
    "starts_with": ("starts with", "does not start with", "starts with"),
    "ends_with": ("ends with", "does not end with", "ends with"),
    "isblank": ("is blank", "is not blank", ""),
}


def step_words(step: Step, title: Callable[[str], str] = str) -> str:
    """Short enough for a bar: "Country is United Kingdom", "One row per CustomerID".

    `title` gives the words for a column's name.
    """
    if isinstance(step, Filter):
        return condition_words(step.condition, title=title)
    if isinstance(step, Compute):
        return f"Add {title(step.name)}"
    return f"One row per {title(step.per)}"


def step_details(step: Step) -> list[str]:
    """The formulas behind `step_words`, one a line."""
    if isinstance(step, Filter):
        return [] if selection_in(step.condition) else [step.condition.strip()]
    columns = [step] if isinstance(step, Compute) else step.summaries
    return [f"{column.name} = {column.formula.strip().lstrip('= ')}" for column in columns]


def steps_sentence(steps: Sequence[Step]) -> str:
    """For the report's paragraph on methods."""

    def done(step: Step) -> str:
        if isinstance(step, Compute):
            return f"the column {step_details(step)[0]} was added"
        if isinstance(step, Summarise):
            columns = step_details(step)
            return f"one row was made per {step.per}, with {join_names(columns, len(columns))}"
        if selection := selection_in(step.condition):
            return f"rows that the analyst selected were {'kept' if selection.keep else 'left out'}"
        return f"rows were kept where {condition_words(step.condition, in_full=True)}"

    return f"Before clustering, {'; then '.join(map(done, steps))}." if steps else ""


def why_left_out(step: Filter) -> str:
    if selection := selection_in(step.condition):
        return f"Left out: {'not among the selected rows' if selection.keep else 'set aside'}"
    return f"Left out: does not meet “{shortened(condition_words(step.condition), 120)}”"


def condition_words(
    condition: str, *, in_full: bool = False, title: Callable[[str], str] = str
) -> str:
    """Without `in_full`, a long list of values is cut short."""
    if selection := selection_in(condition):
        return "Only the selected rows" if selection.keep else "Without the selected rows"
    try:
        return _words(parse(condition), condition, len(condition) if in_full else 4, title)
    except FormulaError:
        return shortened(condition)


def _words(
    part: Part, formula: str, most: int, title: Callable[[str], str], negated: bool = False
) -> str:
    name, arguments = part.value, part.arguments
    if part.kind == "name":
        said = title(name)
    elif part.kind != "call" or not arguments:
        said = formula[part.start : part.end] if part.kind == "call" else name
    elif name == "not":
        return _words(arguments[0], formula, most, title, not negated)
    elif name in _VERBS:
        left, *rest = (_words(argument, formula, most, title) for argument in arguments)
        verb = _VERBS[name][1 if negated else 2 if _has_date(arguments) else 0]
        values = " to ".join(rest) if name == "between" else join_names(rest, most, "or")
        return f"{left} {verb} {values}".strip()
    elif name in ("and", "or"):
        pieces = (
            (_words(each, formula, most, title), each.value in ("and", "or")) for each in arguments
        )
        said = f" {name} ".join(f"({words})" if nested else words for words, nested in pieces)
    else:
        said = formula[part.start : part.end]
    return f"not ({said})" if negated else said


def _has_date(parts: Sequence[Part]) -> bool:
    return any(
        part.kind == "date"
        or (part.kind == "text" and part.value[:4].isdigit() and "-" in part.value)
        for part in parts
    )
