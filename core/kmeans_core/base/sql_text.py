"""Writes text functions that mean the same in every database. This loads sqlglot."""

from collections.abc import Iterable
from functools import cache

from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, filled_in, text

_LAST_CAPITAL = 0x1E921  # the last code point that has a lower case, in Unicode 16
# The most calls of REPLACE to nest. More could fill the parser's stack in older SQLite.
_MOST_REPLACED = 3


def lower_case(node: Node, dialect: Dialect, compared_with: Iterable[str] | None = None) -> Node:
    """Return SQL that puts text in lower case, even in a database whose LOWER knows only A to Z.

    If the text is only compared with given words, the SQL converts just the letters of those.
    """
    lower: Node = exp.Lower(this=node.copy())
    if not dialect.translate:
        return lower
    letters = _small_letters()
    if compared_with is not None:
        wanted = set(each_letter_lower("".join(compared_with)))
        letters = {capital: small for capital, small in letters.items() if small in wanted}
        # Leave out the Kelvin sign, whose lower case is k, or it would be listed for every word
        # with a k.
        letters.pop("\N{KELVIN SIGN}", None)
    if len(letters) > _MOST_REPLACED:
        return filled_in(
            dialect.translate,
            lower,
            dialect.syntax,
            old=text("".join(letters), dialect),
            new=text("".join(letters.values()), dialect),
            **{name: exp.column(name) for name in ("km_done", "km_rest")},
        )
    for pair in letters.items():
        lower = exp.Anonymous(this="REPLACE", expressions=[lower, *map(exp.Literal.string, pair)])
    return lower


def each_letter_lower(word: str) -> str:
    """Return the word in lower case as DuckDB and Arrow do. Python differs for İ and a final Σ."""
    return "".join(letter.lower()[0] for letter in word)


def count_trailing_spaces(query: Node, dialect: Dialect) -> None:
    """Rewrite each LENGTH in `query`, if the database's own would ignore spaces at the end."""
    if dialect.length_ignores_trailing_spaces:
        # Visit inner LENGTH calls before the calls that contain them.
        for length in reversed(list(query.find_all(exp.Length))):
            length.set("this", filled_in("REPLACE(x, ' ', '.')", length.this))


@cache
def _small_letters() -> dict[str, str]:
    """Return a map from each capital letter beyond A to Z to its lower-case form."""
    letters = map(chr, range(128, _LAST_CAPITAL + 1))
    return {letter: letter.lower()[0] for letter in letters if letter != letter.lower()}
