"""Writes SQL that compares ids by the same rules as `tables.ids`."""

from kmeans_core.base.sql_nodes import Node, filled_in
from kmeans_core.run.sql.stages import Stages

# Some databases can only trim both ends of a text, so a # is added to protect the end that must be
# kept.
_WITHOUT_END_ZEROS = "TRIM('0' FROM '#' || x)"
_WITHOUT_DECIMAL_ZEROS = "CASE WHEN y LIKE '#_%.' THEN SUBSTRING(y, 2, LENGTH(y) - 2) ELSE x END"
_WITHOUT_LEADING_ZEROS = (
    "CASE WHEN TRIM('0123456789' FROM y) = '' THEN '#' || TRIM('0' FROM y || '#') ELSE '=' || x END"
)
# SQL template that writes 7.0 as 7.
WHOLE_AS_WHOLE = "CASE WHEN x LIKE '_%.0' THEN SUBSTRING(x, 1, LENGTH(x) - 2) ELSE x END"


def exact_key(stages: Stages, text: Node) -> Node:
    """Return SQL for a key that tells ids apart by case, even if the database ignores case."""
    return stages.define("key", stages.native(stages.dialect.exact_text, text))


def number_key(stages: Stages, text: Node) -> Node:
    """Return SQL for a key like `exact_key`, except that 007, 7 and 7.0 are one id."""
    cut = stages.define("text", filled_in(_WITHOUT_END_ZEROS, text))
    whole = stages.define("text", filled_in(_WITHOUT_DECIMAL_ZEROS, text, y=cut))
    return exact_key(stages, filled_in(_WITHOUT_LEADING_ZEROS, text, y=whole))


def as_number_key(key: str) -> str:
    """Return an id in the form that the SQL of `number_key` gives it, such as "#7#" for "007"."""
    return f"#{key.lstrip('0')}#" if key.isascii() and key.isdigit() else f"={key}"
