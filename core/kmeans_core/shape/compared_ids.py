"""Chooses when two values are the same, for the columns that `distinct` and `zscore` compare."""

from collections.abc import Iterator, Mapping

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.id_notices import spelling_notices
from kmeans_core.shape.mentions import compared_values
from kmeans_core.shape.steps import Step
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule, rule_for_values, with_texts


def choose_id_rules(step: Step, frame: Frame, known: Mapping[str, IdRule]) -> dict[str, IdRule]:
    """Return the rule for when two values are the same, for each column that the step compares."""
    return {
        name: known.get(name) or rule_for_values(frame.views[name].column)
        for name in compared_columns(step, frame)
    }


def compared_columns(step: Step, frame: Frame) -> list[str]:
    """Return the columns whose values the step compares without saying how strictly."""
    values = (value for formula in step.formulas() for value in compared_values(formula))
    typed = (part.value for value in values for part in value.walk() if part.kind == "name")
    return list(dict.fromkeys(n for each in typed for n in names_alike(each, [*frame.views])))


def compared_id_notices(
    rules: Mapping[str, IdRule], frame: Frame, place: int, progress: Progress
) -> Iterator[Notice]:
    """Yield a notice for each of these id columns in which some ids differ only in spelling."""
    for name, rule in rules.items():
        if rule != "loose":
            view = frame.views[name]
            spellings = with_texts(view.column, view.written_ids(progress))
            yield from spelling_notices(spellings, rule, place, in_formula=True)
