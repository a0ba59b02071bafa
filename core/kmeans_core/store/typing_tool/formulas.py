"""Renders the expression trees of a scoring query as spreadsheet formulas.

SQL's NULL becomes the error #N/A, which spreads through arithmetic in the same way. Formulas use
only functions that Excel 2013 and LibreOffice share, and never hold a user's text.
"""

from sqlglot import exp

from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.base.sql_nodes import Node
from kmeans_core.run.sql.stages import Stages

LOOKUP_SHEET = "Lookups"

# Excel takes 8,192 characters and 64 nested functions in a formula. A part that passes these lower
# limits moves to a cell of its own, which leaves room for the parts around it.
_MOST_CHARACTERS, _MOST_BRANCHES = 1_500, 12
# The largest and the smallest constant that Excel accepts in a file.
_LARGEST, _SMALLEST = 9.9e307, 2.3e-308
_OPERATORS = {
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/",
    exp.EQ: "=", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<=",
}  # fmt: skip
_FUNCTIONS = {
    exp.Abs: "ABS", exp.Cos: "COS", exp.Exp: "EXP", exp.Ln: "LN", exp.Not: "NOT", exp.Paren: "",
    exp.Sign: "SIGN", exp.Sin: "SIN", exp.Sqrt: "SQRT",
}  # fmt: skip


def if_missing(formula: str, otherwise: str) -> str:
    """Return a formula that gives `otherwise` in place of #N/A."""
    return f"_xlfn.IFNA({formula},{otherwise})"


class SheetStages(Stages):
    """Collects the hidden spreadsheet cells that hold the intermediate results for one person.

    A formula is a template for `str.format`. Its fields count the answers, and then the `cells`.
    """

    def __init__(self, n_answers: int) -> None:
        super().__init__(DIALECTS["duckdb"], None)
        self._n_answers = n_answers
        self.cells: list[str] = []
        # The rows of the lookup sheet, which holds every text that the formulas need.
        self.lookups: list[tuple[str | float | None, ...]] = []
        self._texts: dict[str, str] = {}

    def add_cell(self, formula: str) -> str:
        """Add a hidden cell with this formula, and return the placeholder that refers to it."""
        self.cells.append(formula)
        return f"{{{self._n_answers + len(self.cells) - 1}}}"

    def add_lookup(self, rows: list[tuple[str | float | None, ...]]) -> list[str]:
        """Add rows to the lookup sheet, and return the range of each of their columns."""
        first, last = len(self.lookups) + 1, len(self.lookups) + len(rows)
        self.lookups += rows
        return [f"{LOOKUP_SHEET}!${c}${first}:${c}${last}" for c in "ABCD"[: len(rows[0])]]

    def text_cell(self, value: str) -> str:
        """Return the address of a lookup cell that holds this text."""
        if value not in self._texts:
            self._texts[value] = self.add_lookup([(value,)])[0].partition(":")[0]
        return self._texts[value]

    def text(self, value: str) -> Node:
        return exp.column(self.text_cell(value))

    def define(self, what: str, value: Node) -> Node:
        return exp.column(self.add_cell(self.formula(value)))

    def formula(self, node: Node) -> str:
        """Return the formula for a tree, whose columns are named by their fields or addresses."""
        formula = self._rendered(node)
        return self.add_cell(formula) if len(formula) > _MOST_CHARACTERS else formula

    def _rendered(self, node: Node) -> str:
        if operator := _OPERATORS.get(type(node)):
            return f"{self.formula(node.this)}{operator}{self.formula(node.expression)}"
        if (function := _FUNCTIONS.get(type(node))) is not None:
            return f"{function}({self.formula(node.this)})"
        match node:
            case exp.Column():
                return node.name
            case exp.Literal(is_string=False):
                return constant(float(node.name))
            case exp.Null():
                return "NA()"
            case exp.Neg():
                return f"-{self.formula(node.this)}"
            case exp.Pow():
                return f"POWER({self.formula(node.this)},{self.formula(node.expression)})"
            case exp.Is():
                return f"ISNA({self.formula(node.this)})"
            case exp.And() | exp.Or():
                return f"{node.key.upper()}({','.join(map(self._test, node.flatten()))})"
            case exp.In():
                return f"OR({','.join(self.formula(node.this.eq(n)) for n in node.expressions)})"
            case exp.Coalesce():
                (otherwise,) = node.expressions
                return if_missing(self.formula(node.this), self.formula(otherwise))
            case exp.Nullif():
                value = self._in_a_cell(node.this)
                return f"IF({value}={self.formula(node.expression)},NA(),{value})"
            case exp.Anonymous() if node.name == self.dialect.least:
                values = [*map(self._in_a_cell, node.expressions)]
                return f"MIN({','.join(values)})"
            case exp.Case():
                return self._nested_ifs(node)
        raise NotImplementedError(f"A spreadsheet has no formula for {type(node).__name__}.")

    def _in_a_cell(self, node: Node) -> str:
        formula = self.formula(node)
        return formula if isinstance(node, exp.Column) else self.add_cell(formula)

    def _test(self, node: Node) -> str:
        """Return a formula that is FALSE where SQL's test is false or NULL."""
        formula = self.formula(node)
        return formula if isinstance(node, exp.Is) else if_missing(formula, "FALSE")

    def _nested_ifs(self, node: Node) -> str:
        subject = self._in_a_cell(node.this) if node.this else None
        formula = otherwise = self.formula(node.args.get("default") or exp.null())
        for count, branch in enumerate(reversed(node.args["ifs"]), 1):
            test = f"{subject}={self.formula(branch.this)}" if subject else self._test(branch.this)
            formula = f"IF({test},{self.formula(branch.args['true'])},{formula})"
            if count % _MOST_BRANCHES == 0 or len(formula) > _MOST_CHARACTERS:
                formula = self.add_cell(formula)
        return f"IF(ISNA({subject}),{otherwise},{formula})" if subject else formula


def constant(value: float) -> str:
    """Return a number as a formula writes it, with all of its digits."""
    value = 0.0 if abs(value) < _SMALLEST else max(-_LARGEST, min(value, _LARGEST))
    return repr(float(value)).removesuffix(".0").upper()
