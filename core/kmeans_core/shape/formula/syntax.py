"""Parses a formula by recursive descent into a syntax tree of calls, names and values."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from kmeans_core.base.wording import shortened
from kmeans_core.shape.formula.tokens import KEYWORDS, FormulaError, Token, tokens_of

MAX_DEPTH = 40  # the deepest nesting of calls that a formula may have
TOO_DEEP = "The formula is nested too deeply. Compute a part of it as a column of its own."
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Part:
    """A syntax tree's node, for `formula[start:end]`. An operator is a call named by its sign."""

    kind: Literal["number", "text", "date", "name", "call"]
    value: str
    start: int
    end: int
    arguments: tuple["Part", ...] = ()
    depth: int = 0

    @property
    def is_conditional(self) -> bool:
        """Return whether this is `if(test, value)`, which is blank where the test fails."""
        return (self.kind, self.value, len(self.arguments)) == ("call", "if", 2)

    def walk(self) -> Iterator["Part"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()


@lru_cache(maxsize=2048)  # The cache holds all formulas and values of the widest pivot (spread).
def parse(formula: str) -> Part:
    return _Parser(formula).everything()


def parts_in(formula: str) -> Iterator[Part]:
    """Yield every node of a formula's syntax tree, or nothing if the formula cannot be parsed."""
    with suppress(FormulaError):
        yield from parse(formula).walk()


def names_in(formula: str) -> set[str]:
    """Return the column names in a formula, spelled as they were typed."""
    return {part.value for part in parts_in(formula) if part.kind == "name"}


class _Parser:
    """Parses with one method for each level of precedence, from the loosest to the tightest."""

    def __init__(self, formula: str) -> None:
        self._formula, self._tokens = formula, tokens_of(formula)
        self._at = self._depth = 0

    def everything(self) -> Part:
        self._take("=")  # a leading = is allowed, as in a spreadsheet
        part = self._either()
        if self._next.kind != "end":
            raise self._unexpected()
        return part

    def _either(self) -> Part:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._error(TOO_DEEP)
        part = self._joined("or", lambda: self._joined("and", self._negation))
        self._depth -= 1
        return part

    def _negation(self) -> Part:
        start, negations = self._next.start, 0
        while self._take("not"):
            negations += 1
        part = self._comparison()
        return self._call("not", part, start=start) if negations % 2 else part

    def _comparison(self) -> Part:
        left = self._text()
        if sign := self._take(*COMPARISONS):
            return self._call(sign, left, self._text())
        has_is = self._take("is")
        negated = self._take("not") or self._take_both("does", "not")
        if self._take("blank", "empty", "missing", "null"):
            test = self._call("isblank", left)
        elif self._take("in"):
            test = self._call("in", left, *self._list())
        elif self._take("between"):
            low = self._text()
            self._expect("and", "Write a range as in: Age between 18 and 65.")
            test = self._call("between", left, low, self._text())
        elif self._take("contains", "contain"):
            test = self._call("contains", left, self._text())
        elif self._take_both("starts", "with") or self._take_both("start", "with"):
            test = self._call("starts_with", left, self._text())
        elif self._take_both("ends", "with") or self._take_both("end", "with"):
            test = self._call("ends_with", left, self._text())
        elif has_is:
            test = self._call("=", left, self._text())
        elif negated:
            raise self._error("After not comes in, between, contains or starts with.")
        else:
            return left
        return self._call("not", test) if negated else test

    def _text(self) -> Part:
        return self._joined("&", self._sum)

    def _sum(self) -> Part:
        """Parse a chain of + and - as one call, so that a long sum does not count as nesting."""
        parts = [self._product()]
        while sign := self._take("+", "-"):
            part = self._product()
            parts.append(part if sign == "+" else self._call("-", part))
        return self._call("+", *parts) if len(parts) > 1 else parts[0]

    def _product(self) -> Part:
        part = self._signed(self._power)
        while sign := self._take("*", "/"):
            part = self._call(sign, part, self._signed(self._power))
        return part

    def _signed(self, inner: Callable[[], Part]) -> Part:
        start, negative = self._next.start, False
        while sign := self._take("+", "-"):
            negative ^= sign == "-"
        part = inner()
        if negative and part.kind == "number" and not part.value.startswith("-"):
            return Part("number", f"-{part.value}", start, part.end)
        return self._call("-", part, start=start) if negative else part

    def _power(self) -> Part:
        part = self._value()
        while self._take("^"):
            part = self._call("power", part, self._signed(self._value))
        return part

    def _value(self) -> Part:
        token = self._next
        if self._take("("):
            part = self._either()
            self._close(token)
            return replace(part, start=token.start, end=self._tokens[self._at - 1].end)
        is_call = token.kind == "word" and self._tokens[self._at + 1].key == "("
        if self._take("true", "false"):
            return self._call(token.key, *(self._list() if is_call else ()), start=token.start)
        if token.kind in ("sign", "end") or (token.key in KEYWORDS and not is_call):
            raise self._error("A value or a column's name is missing here.")
        self._at += 1
        if is_call:
            return self._call(token.key, *self._list(), start=token.start)
        kind = "name" if token.kind in ("word", "bracketed") else token.kind
        return Part(kind, token.value, token.start, token.end)

    def _list(self) -> list[Part]:
        opening = self._next
        self._expect("(", "A list goes in parentheses, as in: Region in ('North', 'East').")
        # Accept the * of count(*).
        if self._next.key == "*" and self._tokens[self._at + 1].key == ")":
            self._at += 1
        parts = [] if self._next.key == ")" else [self._either()]
        while self._take(","):
            parts.append(self._either())
        self._close(opening)
        return parts

    def _joined(self, sign: str, inner: Callable[[], Part]) -> Part:
        parts = [inner()]
        while self._take(sign):
            parts.append(inner())
        return self._call(sign, *parts) if len(parts) > 1 else parts[0]

    def _call(self, name: str, *arguments: Part, start: int | None = None) -> Part:
        depth = 1 + max((part.depth for part in arguments), default=0)
        if depth > MAX_DEPTH:
            raise self._error(TOO_DEEP)
        start = arguments[0].start if start is None else start
        return Part("call", name, start, self._tokens[self._at - 1].end, arguments, depth)

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _take(self, *keys: str) -> str:
        if (key := self._next.key) not in keys:
            return ""
        self._at += 1
        return key

    def _take_both(self, first: str, second: str) -> bool:
        found = [token.key for token in self._tokens[self._at : self._at + 2]] == [first, second]
        self._at += 2 * found
        return found

    def _expect(self, key: str, problem: str) -> None:
        if not self._take(key):
            raise self._error(problem)

    def _close(self, opening: Token) -> None:
        if self._next.kind == "end":
            raise FormulaError("This ( is never closed.", self._formula, opening.start, opening.end)
        if not self._take(")"):
            raise self._unexpected()

    def _unexpected(self) -> FormulaError:
        before, token = self._tokens[self._at - 1], self._next
        if token.key == ")":
            return self._error("This ) has no ( before it.")
        if token.key in COMPARISONS:
            return self._error("Compare two things at a time, as in: Age between 18 and 65.")
        if before.kind == "number" and re.match(r",\d", self._formula[token.start :]):
            return self._error("Write numbers without commas, as in 50000 or 1.5.")
        if before.kind == "word" and token.kind in ("word", "number"):
            both = f"{before.value} {token.value}"
            problem = f"If {both} is a column, write [{both}]. If it is text, write '{both}'."
            return FormulaError(problem, self._formula, before.start, token.end)
        written = shortened(self._formula[token.start : token.end])
        return self._error(f"A sign such as +, = or and is missing before {written}.")

    def _error(self, problem: str) -> FormulaError:
        return FormulaError(problem, self._formula, self._next.start, self._next.end)
