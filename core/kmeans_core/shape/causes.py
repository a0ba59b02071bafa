"""Explains why a filter leaves no rows, and finds typed values that match no cell."""

from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np
import pyarrow.compute as pc

from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import join_names, plural, shortened
from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.terms import as_test, lowered
from kmeans_core.shape.formula.words import condition_words
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.mentions import values_named
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.steps import Filter, Step
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.values.arrow_buffers import from_numpy

# The most levels searched for a similar spelling to suggest, since the search is slow.
_MOST_LEVELS_SEARCHED = 5_000


def why_nothing_passes(condition: str, compiler: RowCompiler, frame: Frame, runner: Runner) -> str:
    """Return the error message, with a likely cause, for a condition that no row meets."""
    whole = parse(condition)
    parts = whole.arguments if (whole.kind, whole.value) == ("call", "and") else (whole,)
    for part in parts:
        text = condition[part.start : part.end]
        if not runner.test_rows(compiler.compile(text, as_test).node, frame).any():
            hints = [*_misses(Filter(text), frame), *_ranges(part, frame, runner)]
            hint = hints[0] if hints else "Change the filter."
            return f"No row meets “{shortened(condition_words(text), 80)}”. {hint}"
    return (
        f"No row meets all of “{shortened(condition_words(condition), 80)}”, though each part "
        "holds for some. Write or in place of and, or loosen a part."
    )


def unknown_values(step: Step, frame: Frame) -> list[Notice]:
    """Return a notice for each column that the step compares with a value which it never holds.

    A misspelt value after <> or in a list would otherwise go unnoticed.
    """
    return [Notice("value-not-found", text) for text in _misses(step, frame, anywhere=True)]


def _misses(step: Step, frame: Frame, anywhere: bool = False) -> Iterator[str]:
    """Yield a sentence for each text column that lacks a value which the step compares it with.

    With `anywhere`, a value counts as present even if earlier filters removed all its rows.
    """
    texts = [name for name, view in frame.views.items() if view.column.kind in ("category", "text")]
    for name, typed in values_named(step, texts).items():
        codes, levels = frame.views[name].unmarked().levels()
        if not anywhere:
            levels = levels.take(from_numpy(np.unique(codes[codes >= 0])))
        keys = set(pc.utf8_rtrim(pc.utf8_lower(levels), ".").to_pylist())
        missing = [text for text in typed if lowered(text).strip().rstrip(".") not in keys]
        if missing and not frame.views[name].column.style.yes_no:
            known = levels[:_MOST_LEVELS_SEARCHED].to_pylist()
            close = get_close_matches(missing[0], known)
            hint = f"Its values are {join_names([shortened(level) for level in known[:50]], 6)}."
            hint = f"Did you mean {join_names(close, last='or')}?" if close else hint
            quoted = join_names([f"“{shortened(text)}”" for text in missing], last="or")
            yield f"{name} is never {quoted}. {hint if known else 'It is blank in every row.'}"


def _ranges(test: Part, frame: Frame, runner: Runner) -> Iterator[str]:
    """Yield a sentence with the range of each number or date column that the test names."""
    for part in test.walk():
        found = names_alike(part.value, list(frame.views)) if part.kind == "name" else []
        for view in (frame.views[name] for name in found):
            if view.column.kind in ("number", "date"):
                values = view.numbers(runner.progress)
                if np.isnan(values).all():
                    yield f"{view.column.name} is blank in all {plural(len(values), 'row')}."
                else:
                    low, high = (
                        view.column.format.text(end(values)) for end in (np.nanmin, np.nanmax)
                    )
                    yield f"{view.column.name} runs from {low} to {high}."
