"""Checks that a user's query is one SELECT, which can be wrapped in brackets and only reads."""

from itertools import accumulate

from sqlglot import TokenType, exp, parse_one, tokenize
from sqlglot.errors import ParseError, TokenError

from kmeans_core.base.notices import UserError

_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.VALUES, TokenType.TABLE)
_DEPTH = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_WRITING = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into)
_ONLY_READS = "The app only reads. Give one SELECT, and no other statement."


def single_select(query: str, syntax: str) -> str:
    """Return the query without its final semicolon, or raise `UserError` if it is no lone SELECT.

    Syntax that sqlglot does not know passes, since the database is the judge of that.
    """
    try:
        tokens = tokenize(query, syntax)
    except TokenError:
        raise UserError("The query has a quotation mark or a comment that never ends.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    kinds = [token.token_type for token in tokens]
    if not kinds or kinds[0] not in _STARTS or TokenType.SEMICOLON in kinds:
        raise UserError(_ONLY_READS)
    depths = [*accumulate(_DEPTH.get(kind, 0) for kind in kinds)]
    if min(depths) < 0 or depths[-1]:
        raise UserError("The query's brackets do not match.")
    text = query[: tokens[-1].end + 1]
    try:
        writes = parse_one(text, dialect=syntax).find(*_WRITING)
    except (ParseError, RecursionError):
        return text
    if writes:
        raise UserError(_ONLY_READS)
    return text
