"""Refuses formulas that a spreadsheet reads in one way and their writer may mean in another."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from kmeans_core.shape.formula.fields import is_percent
from kmeans_core.shape.formula.syntax import Part
from kmeans_core.shape.formula.terms import Misuse, Term, number_in
from kmeans_core.shape.formula.tokens import FormulaError

# The functions whose arguments have the same unit as their result.
_IN_ONE_UNIT = ("if", "ifblank", "min", "max", "sum", "mean", "+")


class AmbiguousFormula(FormulaError):
    """The error for a formula that can be read in two ways.

    `spelled_out` is an unambiguous replacement for the marked text, with the meaning that it has in
    saved files of format 2.
    """

    spelled_out: str


class Ambiguity(Misuse):
    """Signals an ambiguous expression while compiling, before the formula's text is attached."""

    def __init__(self, problem: str, part: Part, spelled_out: str) -> None:
        super().__init__(problem, part)
        self.spelled_out = spelled_out


def check_negated_powers(whole: Part, formula: str) -> None:
    """Refuse -A^2, which is (-A)^2 in a spreadsheet and -(A^2) in mathematics."""
    for part in whole.walk():
        if not _is_call(part, "-") or not _is_bare_power(power := part.arguments[0]):
            continue
        base, exponent = power.arguments
        is_subtracted = part.start == power.start
        is_odd = exponent.kind == "number" and (number_in(exponent.value) or 0) % 2 == 1
        if is_subtracted or (is_odd and not _is_bare_power(base)):
            continue
        while _is_bare_power(base):
            base = base.arguments[0]
        first, rest = formula[base.start : base.end], formula[base.end : power.end]
        raise Ambiguity(
            "Spreadsheets and mathematics read this differently. "
            f"Write (-{first}){rest} or -({first}{rest}), whichever you mean.",
            power,
            f"({first}{rest})",
        )


def check_percentages(name: str, terms: Sequence[Term]) -> None:
    """Refuse a bare 50 among percentages, which a spreadsheet takes for 5000%."""
    values = terms[1:] if name == "if" else terms
    if name not in _IN_ONE_UNIT or not any(is_percent(term.unit) for term in values):
        return
    for part in (part for term in values if term.part for part in answers_of(term.part)):
        is_bare = part.kind == "number" and not part.value.endswith("%")
        if is_bare and abs(number_in(part.value) or 0) > 1:
            as_fraction = f"{Decimal(part.value).scaleb(2):f}%"
            problem = f"Write {part.value}% or {as_fraction}, whichever you mean."
            raise Ambiguity(problem, part, as_fraction)


def answers_of(part: Part) -> Iterator[Part]:
    """Yield the subexpressions that can become the result, such as both branches of an `if`."""
    if _is_call(part, "if", "ifblank", "coalesce", "only", "-"):
        for answer in part.arguments[part.value == "if" :]:
            yield from answers_of(answer)
    else:
        yield part


def _is_call(part: Part, *names: str) -> bool:
    return part.kind == "call" and part.value in names


def _is_bare_power(part: Part) -> bool:
    """Return whether the expression is written with ^ and has no parentheses around it."""
    is_power = _is_call(part, "power") and len(part.arguments) == 2
    return is_power and part.start == part.arguments[0].start
