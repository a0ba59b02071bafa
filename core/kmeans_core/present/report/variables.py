"""Lists the clustered columns for a report's methods section, grouped by how they were prepared."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from kmeans_core.base.wording import join_names
from kmeans_core.prepare.steps import CategoryStep, ColumnStep, NumberStep
from kmeans_core.run.result import Result

# Matches the sentences that open a column's name, such as the question that several items of a
# survey share.
_QUESTION = re.compile(r".{30,}[.?] (?=\S)")
_MOST_POINTS_NAMED = 4  # a series with more columns than this is described by its first and last


def variables_in_words(result: Result, masked: Callable[[str], str]) -> str:
    """Return words such as "Age and BMI; Income (as log(x)); Region (categorical)".

    `masked` hides the names that may not be shown.
    """
    groups: dict[tuple[str, ...], list[str]] = {}
    for step in result.model.preparation.steps:
        groups.setdefault(tuple(_treatment(step, result)), []).append(step.name)
    return "; ".join(
        _listed(names, result, masked) + (f" ({', '.join(treatment)})" if treatment else "")
        for treatment, names in sorted(groups.items(), key=lambda group: bool(group[0]))
    )


def _treatment(step: ColumnStep, result: Result) -> Iterator[str]:
    recipe, choice = result.recipe, result.recipe.choice(step.name)
    if isinstance(step, CategoryStep):
        yield "categorical"
    elif order := choice.order:
        yield "scored " + ", ".join(f"{n} = {word}" for n, word in enumerate(order, 1))
    if isinstance(step, NumberStep) and step.form != "none":
        yield f"transformed by {step.form_label}"
    for kind, sets in ("battery", recipe.batteries), ("series", recipe.series):
        for place in (place for place, names in enumerate(sets, 1) if step.name in names):
            which = f"one {kind}" if len(sets) == 1 else f"{kind} {place}"
            yield which + " on a shared scale" * (not recipe.algorithm.maximizes_likelihood)
    if choice.weight != 1 and not recipe.why_no_weights:
        yield f"with weight {choice.weight:g}"
    if choice.missing_values:
        yield f"with {join_names(choice.missing_values, len(choice.missing_values))} as missing"


def _listed(names: list[str], result: Result, masked: Callable[[str], str]) -> str:
    def titled(name: str, skipped: int = 0) -> str:
        # Quotation marks keep a long name, such as a survey's question, distinct in a list.
        words, label = masked(name)[skipped:], result.recipe.title(name)
        quoted = f"“{words}”" if len(words.split()) > 3 else words
        return quoted if label == name else f"{label} [{quoted}]"

    def question_of(name: str) -> str:
        return found[0] if (found := _QUESTION.match(masked(name))) else ""

    if len(names) > _MOST_POINTS_NAMED and tuple(names) in result.recipe.series:
        return f"the {len(names)} from {titled(names[0])} to {titled(names[-1])}"
    parts = []
    for question, sharing in groupby(names, question_of):
        if len(items := [*sharing]) > 1 and question:
            each = join_names([titled(name, len(question)) for name in items], len(items))
            parts.append(f"“{question.strip()}” for {each}")
        else:
            parts += map(titled, items)
    return join_names(parts, len(parts))
