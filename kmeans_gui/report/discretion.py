"""Keeps single people out of a report, which goes to someone who may not see the table."""

from collections.abc import Iterable

from kmeans_core.insight.profiles import CategoryProfile, Profile, withheld
from kmeans_core.prepare.roles import words_in
from kmeans_core.store.privacy import FEWEST_ROWS

MOST_LEVELS = 20
_NAME_PEOPLE = {
    *("address", "client", "contact", "customer", "donor", "email", "employee", "id", "mail"),
    *(
        "member",
        "name",
        "nom",
        "nombre",
        "patient",
        "person",
        "phone",
        "student",
        "surname",
        "user",
    ),
}


def discreet(found: Profile) -> Profile:
    return withheld(found, FEWEST_ROWS)


def fit_to_share(others: Iterable[Profile]) -> list[Profile]:
    """Of the columns that the user did not choose, those whose levels are not people."""
    return [discreet(found) for found in others if not _may_name_people(found)]


def _may_name_people(found: Profile) -> bool:
    if not isinstance(found, CategoryProfile) or found.outcome is not None:
        return False
    last_word = "".join(words_in(found.column.name)[-1:])
    return (
        len(found.levels) > MOST_LEVELS
        or found.column.kind == "text"
        or found.counts[-1].max() < FEWEST_ROWS
        or last_word in _NAME_PEOPLE
        or any("@" in level for level in found.levels)
    )
