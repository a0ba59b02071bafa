"""Splits a formula into tokens, and quotes names and values for use in a formula."""

import re
from dataclasses import dataclass
from typing import Literal

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened

MAX_LENGTH = 50_000  # the most characters in a formula, enough for a few thousand listed values
KEYWORDS = frozenset(("and", "or", "not", "in", "between", "is", "contains", "true", "false"))

TokenKind = Literal["date", "number", "text", "bracketed", "word", "sign", "end"]

# Matches one token of a formula. Curly quotation marks count too, since word processors and mail
# programs make them of straight ones.
_TOKEN = re.compile(
    r"""(?P<date>\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?(?![\w.]))
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?:%|(?!\w)))
    |(?P<text>'(?:[^']|'')*+'|"(?:[^"]|"")*+"|‘[^’]*’|[“„][^“”]*[“”])
    |(?P<bracketed>\[(?:[^\]]|\]\])*+\])
    |(?P<word>\w[\w.]*)
    |(?P<sign><>|<=|>=|!=|==|&&|\|\||[-+*/^&=<>(),;≠≤≥×÷−])""",
    re.VERBOSE,
)
_SPACE = re.compile(r"\s*")
_USUAL_SIGN = {
    "!=": "<>", "≠": "<>", "==": "=", "≤": "<=", "≥": ">=", "×": "*", "÷": "/", "−": "-", ";": ",",
    "&&": "and", "||": "or",
}  # fmt: skip


class FormulaError(UserError):
    """An error in `formula[start:end]`. An editor underlines that text and shows `problem`."""

    def __init__(self, problem: str, formula: str, start: int, end: int) -> None:
        place = "at its end" if start >= len(formula) else f"at character {start + 1:,}"
        super().__init__(f"In “{shortened(formula, 60)}”, {place}: {problem}")
        self.problem, self.formula, self.start, self.end = problem, formula, start, end


@dataclass(frozen=True)
class Token:
    kind: TokenKind
    value: str  # the token's text, without quotation marks or brackets
    start: int
    end: int

    @property
    def key(self) -> str:
        """Return a sign, or a word in lower case, for the parser to match. Other tokens give ""."""
        return self.value.lower() if self.kind in ("word", "sign") else ""


def tokens_of(formula: str) -> list[Token]:
    if len(formula) > MAX_LENGTH:
        problem = f"A formula may have {MAX_LENGTH:,} characters. Divide it into several steps."
        raise FormulaError(problem, formula, MAX_LENGTH, len(formula))
    if unprintable := re.search("[\0\ud800-\udfff]", formula):
        readable = formula.replace(unprintable[0], "?").encode(errors="replace").decode()
        raise FormulaError("This is no character. Delete it.", readable, *unprintable.span())
    tokens, at = [], 0
    while (at := _after_spaces(formula, at)) < len(formula):
        found = _TOKEN.match(formula, at)
        if found is None:
            raise FormulaError(_why_unreadable(formula[at]), formula, at, at + 1)
        kind: TokenKind = found.lastgroup  # type: ignore[assignment]
        tokens.append(Token(kind, _value(kind, found[0]), at, at := found.end()))
    return [*tokens, Token("end", "", len(formula), len(formula))]


def _after_spaces(formula: str, at: int) -> int:
    spaces = _SPACE.match(formula, at)
    return spaces.end() if spaces else at


def _value(kind: TokenKind, written: str) -> str:
    if kind in ("text", "bracketed"):
        return written[1:-1].replace(2 * written[-1], written[-1])
    return _USUAL_SIGN.get(written, written)


def _why_unreadable(character: str) -> str:
    if character in "'\"‘“„":
        return "This quotation mark is never closed."
    if character == "[":
        return "This [ is never closed."
    return (
        f"{character} has no meaning here. Write numbers without a unit, text in quotation marks, "
        "and a column's name in [brackets]."
    )


def written_name(name: str) -> str:
    """Return a column's name for use in a formula, in [brackets] if it needs them."""
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in KEYWORDS
    return name if is_plain else f"[{name.replace(']', ']]')}]"


def written_text(text: str) -> str:
    """Return text in quotation marks, for use in a formula."""
    mark = '"' if "'" in text and '"' not in text else "'"
    return mark + text.replace(mark, 2 * mark) + mark


def written_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
