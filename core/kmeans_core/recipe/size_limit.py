"""The setting that limits the clusters' sizes."""

from numbers import Real
from typing import Any

from kmeans_core.base.notices import UserError
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.recipe.setting import CommandOption, Setting
from kmeans_core.tables.column_names import find_column
from kmeans_core.tables.table import Table

EQUAL_FLAG, TOTAL_FLAG = "--equal-sizes", "--equal-total"
# The size limits that the window offers.
USUAL_LIMITS = (None, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, "equal")
_MOST_SHARE = 0.5


class SizeLimits(Setting):
    """The setting that limits cluster sizes: a least share, equal sizes or equal column totals."""

    def check(self, value: Any) -> None:
        is_share = isinstance(value, Real) and 0 < float(value) <= _MOST_SHARE
        if not (is_share or value in (None, "equal") or isinstance(value, EqualTotal)):
            raise UserError(
                f"The least share of a cluster is {value!r}. "
                f"Give a number above 0 and up to {_MOST_SHARE}, as 0.05 for 5%."
            )

    def words(self, value: Any) -> str:
        if isinstance(value, EqualTotal):
            return f"Equal totals of {value.column}"
        if value in (None, "equal"):
            return "About equal" if value else "Any"
        return f"None under {100 * value:g}%"

    def sentence(self, value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, EqualTotal):
            return (
                f"The fit held the clusters to equal totals of {value.column}, by a price added "
                "to each one's squared distances. It weighted the rows by that column."
            )
        held = "to equal sizes" if value == "equal" else f"to {100 * value:g}% of the rows or more"
        return f"The fit held each cluster {held}, by a price added to its squared distances."

    def options(self, value: Any) -> list[CommandOption]:
        if isinstance(value, EqualTotal):
            return [(TOTAL_FLAG, [value.column])]
        return [(EQUAL_FLAG, [])] if value == "equal" else super().options(value)

    def arguments(self) -> dict[str, dict[str, Any]]:
        least = "The least share of the rows in each cluster, as 0.05 for 5%%."
        equal = "Give all clusters about the same size."
        total = "Give all clusters about the same total of this column, as for sales territories."
        return {
            self.flag: {"help": least, "type": float, "metavar": "SHARE"},
            EQUAL_FLAG: {"help": equal, "action": "store_const", "const": "equal"},
            TOTAL_FLAG: {"help": total, "type": EqualTotal, "metavar": "COLUMN"},
        }

    def from_keyword(self, flag: str, given: Any, earlier: Any) -> Any:
        """Combine the keywords that limit cluster sizes. Equal sizes win over a least share."""
        if flag == TOTAL_FLAG or isinstance(earlier, EqualTotal):
            if given and earlier:
                raise UserError("Ask for equal totals or for a limit on the sizes, not for both.")
            return earlier or (EqualTotal(given) if given else None)
        is_equal = earlier == "equal" or (flag == EQUAL_FLAG and given)
        return "equal" if is_equal else (earlier or None) if flag == EQUAL_FLAG else given

    def for_table(self, value: Any, table: Table) -> Any:
        if isinstance(value, EqualTotal):
            return EqualTotal(find_column(table, value.column))
        return float(value) if isinstance(value, Real) else value
