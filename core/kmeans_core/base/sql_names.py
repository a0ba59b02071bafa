"""Splits a database table's dotted name, such as sales.customers, and joins it again."""

import csv
from collections.abc import Iterable

from kmeans_core.base.notices import UserError


def name_parts(table_name: str) -> list[str]:
    """Return the parts of a name such as sales.customers. A dot between double quotes is text."""
    parts = next(csv.reader([" ".join(table_name.strip().splitlines())], delimiter="."))
    if not parts or not all(parts):
        raise UserError("Give the table's name, as in customers or sales.customers.")
    return parts


def dotted_name(parts: Iterable[str]) -> str:
    """Join a schema and a table's name with dots, quoting any that holds a dot or a quote."""
    return ".".join(
        '"' + part.replace('"', '""') + '"' if "." in part or '"' in part else part
        for part in parts
    )
