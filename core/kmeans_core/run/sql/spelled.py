"""Writes SQL that matches a cell to a category's levels, as `tables.values.parse` does."""

from collections.abc import Iterable, Iterator, Mapping
from unicodedata import normalize

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, case, double, filled_in
from kmeans_core.base.sql_text import each_letter_lower, lower_case
from kmeans_core.run.sql.nodes import any_of
from kmeans_core.run.sql.stages import Stages
from kmeans_core.tables.values.numerals import numeral

# Letters that Python's `casefold` changes but SQL's LOWER does not.
_FOLDED_LETTERS = {"ß": "ss", "ς": "σ"}
_WITHOUT_FULL_STOP = (
    "CASE WHEN x LIKE '_%.' AND NOT x LIKE '%..' THEN SUBSTRING(x, 1, LENGTH(x) - 1) ELSE x END"
)
_NO_BREAK_SPACE = "\u00a0"


def cast_to_text(stages: Stages, source: Node) -> Node:
    return stages.native(stages.dialect.cell_as_text, source)


def lower_text(stages: Stages, source: Node) -> Node:
    return exp.Lower(this=trimmed_text(stages, source))


def trimmed_text(stages: Stages, source: Node) -> Node:
    """Return SQL for the cell as text, without the white space around it."""
    tab, line_feed, carriage_return, no_break_space = (
        exp.Anonymous(this=stages.dialect.character, expressions=[exp.Literal.number(ord(space))])
        for space in ("\t", "\n", "\r", _NO_BREAK_SPACE)
    )
    spaced = filled_in("REPLACE(x, old, ' ')", cast_to_text(stages, source), old=no_break_space)
    spaces = filled_in("' ' || x || lf || cr", tab, lf=line_feed, cr=carriage_return)
    return exp.Trim(this=spaced, expression=spaces)


def composed_text(stages: Stages, source: Node, name: str) -> Node:
    """Return SQL like `trimmed_text` that fails on separate accents and full-width letters.

    The app normalises such text (Unicode NFKC) before comparing it, which few databases can do.
    """
    dialect, text = stages.dialect, stages.define("text", trimmed_text(stages, source))
    advice = (
        f"Column {name}: Store its accents joined to their letters, and without ligatures or "
        "full-width letters. The query cannot read: "
    )
    stop = stages.native(dialect.stop, filled_in("start || x", text, start=stages.text(advice)))
    stop = exp.cast(stop, exp.DataType.build(dialect.text_type, dialect=dialect.syntax))
    return case([(stages.native(dialect.needs_normalising, text), stop)], text)


def add_category_key(stages: Stages, text: Node) -> Node:
    """Define a helper column with the text in lower case and without a final full stop.

    All spellings of one level then have the same key, as with `level_key`.
    """
    key = _folded(stages, lower_case(text, stages.dialect), _FOLDED_LETTERS)
    return stages.define("key", filled_in(_WITHOUT_FULL_STOP, stages.define("text", key)))


def _folded(stages: Stages, text: Node, folds: Mapping[str, str]) -> Node:
    for letter, folded in folds.items():
        text = filled_in("REPLACE(x, a, b)", text, a=stages.text(letter), b=stages.text(folded))
    return text


def is_text(stages: Stages, source: Node, probe: str = "00") -> Node:
    """Return SQL that tests whether the database stores this cell as text."""
    return stages.native(stages.dialect.is_text, source, probe=exp.Literal.string(probe))


class Spelled:
    """Writes SQL that tests whether a cell is one of `words`, ignoring case and outer spaces."""

    def __init__(self, stages: Stages, source: Node, words: Iterable[str]) -> None:
        self._stages = stages
        words = list(words)
        keys = [word.casefold() for word in words]
        self._folds = {
            letter: folded
            for letter, folded in _FOLDED_LETTERS.items()
            if any(folded in key for key in keys)
        }
        text = stages.define("text", trimmed_text(stages, source))
        accents = (letter for word in words + keys for letter in word if not letter.isascii())
        key = _folded(stages, lower_case(text, stages.dialect, accents), self._folds)
        self.key = stages.define("text", filled_in("COALESCE(x, '')", key))
        self.has_codes = any(_code(key) is not None for key in keys)
        if self.has_codes:
            # Also compare codes as numbers, since a NUMERIC column writes 1 as 1.0000. In a text
            # column only whole numbers are, since 1.10 and 1.1 may differ.
            number = stages.native(stages.dialect.plain_number, self.key)
            code = filled_in(
                "CASE WHEN key LIKE '%.%' AND (NOT (is_text) OR x = FLOOR(x)) THEN x END",
                number,
                key=self.key,
                is_text=is_text(stages, source),
            )
            self._number = stages.define("code", code)

    def which(self, answers: Iterable[tuple[Iterable[str], Node]], otherwise: Node = None) -> Node:
        """Return SQL that gives the answer of the first (words, answer) pair matching the cell.

        An empty cell matches the word "".
        """
        as_text, as_number = [], []
        for words, answer in answers:
            words = [word.strip() for word in words]
            as_text.append((self.key.isin(*self._literals(words)), answer))
            codes = dict.fromkeys(code for word in words if (code := _code(word)) is not None)
            if codes:
                as_number.append((any_of([self._number.eq(double(c)) for c in codes]), answer))
        return case([*as_text, *as_number], otherwise)

    def _literals(self, words: Iterable[str]) -> Iterator[Node]:
        spellings = dict.fromkeys(
            self._folded(spelling) for word in words for spelling in _spellings(word)
        )
        return map(self._stages.text, spellings)

    def _folded(self, spelling: str) -> str:
        return spelling.translate(str.maketrans(self._folds)).replace(_NO_BREAK_SPACE, " ")


def _spellings(word: str) -> list[str]:
    """Return the lower-case forms that a database may give a word.

    They differ in how İ is lowered, and in whether accents are separate characters.
    """
    return [each_letter_lower(word), word.lower(), normalize("NFD", word.lower())]


def _code(word: str) -> float | None:
    """Return a level such as "3" or "1.5" as a number, or None if no double equals it."""
    found = numeral(word, ".")
    is_plain = found and not found.group_mark and word.removeprefix("-") == found.digits
    return float(word) if is_plain and len(word) <= 15 and "e" not in word.lower() else None
