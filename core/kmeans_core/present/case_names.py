"""Finds what to call each row of a small table on the tree and the map.

Only the window uses these names. A report never does, since a row may be a person.
"""

from kmeans_core.base.wording import shortened
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.tables.table import Table

# The most rows that are labelled by name in a plot: about as many as fit across a laptop's window.
MOST_NAMED_CASES = 80
_LONGEST_NAME = 20


def case_names(table: Table) -> list[str]:
    """Return each row's value in the first column of names, or else of ids, that never repeats.

    The list is empty if the table is large or has no such column.
    """
    if table.n_rows > MOST_NAMED_CASES:
        return []
    distinct = [column for column in table.columns if len(column.levels()[1]) == table.n_rows]
    named = [column for column in distinct if column.kind in ("text", "category")]
    named += [column for column in distinct if meaning_of(column).role == "id"]
    return (
        [shortened(t, _LONGEST_NAME) for t in named[0].texts(range(table.n_rows))] if named else []
    )
