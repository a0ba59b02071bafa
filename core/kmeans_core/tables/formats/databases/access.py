"""Holds which databases the user has agreed to connect to, and finds their passwords.

A project may come from anyone, so naming a database in it is not enough: a connection is made only
to an address, and a query is run only, once the user has given or approved it in this run.
"""

import os
from contextlib import suppress
from typing import Any

from kmeans_core.base.notices import Fix, UserError
from kmeans_core.base.wording import shortened
from kmeans_core.tables.formats.databases.address import Address, parse_url
from kmeans_core.tables.inputs import DatabaseInput
from kmeans_core.tables.options import ReadOptions

PASSWORD_VARIABLE = "KMEANS_DATABASE_PASSWORD"
CONNECT = Fix("Connect…", "action", {"name": "connect-database"})
_SERVICE = "K-Means Studio"  # the app's name in the system's store of passwords

# The (URL, query) pairs that the user has approved. An empty query stands for any table.
_approved: set[tuple[str, str]] = set()
_typed_passwords: dict[Address, str] = {}


class NotConnected(UserError):
    """Says that some work needs a project's database, which the user has not approved yet."""

    def __init__(self, input: DatabaseInput) -> None:
        super().__init__(f"This needs the database. {not_connected(input)}", CONNECT)
        self.input = input


def database(
    url: str, table: str | None = None, *, query: str | None = None, password: str | None = None
) -> DatabaseInput:
    """Return a description of a database table or query to read, and approve connecting to it.

    A password, here or in the URL, is kept in memory and is no part of the input.
    """
    if table and query:
        raise UserError("Give either a table or a query, and not both.")
    address, in_url = parse_url(url)
    if typed := password or in_url:
        _typed_passwords[address] = typed
    input = DatabaseInput(address.url, (query or "").strip(), options=ReadOptions(sheet=table))
    _approved.update([(input.url, ""), (input.url, input.query)])
    return input


def is_approved(input: DatabaseInput) -> bool:
    return (input.url, input.query) in _approved


def approved_address(input: DatabaseInput) -> Address:
    """Return the database's address, or refuse if the user has not agreed to connect to it."""
    if not is_approved(input):
        raise NotConnected(input)
    return parse_url(input.url)[0]


def not_connected(input: DatabaseInput) -> str:
    """Return a sentence that shows what a project would read, and from where."""
    query = shortened(" ".join(input.query.split()), 300)
    what = f"the query “{query}”" if query else f"the table {input.options.sheet}"
    return f"The project's rows come from {what} at {input.url}, which you have not connected to."


def password_for(address: Address) -> str | None:
    """Return the password that was typed, or that is in the environment or the system's store."""
    if password := _typed_passwords.get(address) or os.environ.get(PASSWORD_VARIABLE):
        return password
    with suppress(Exception):  # a locked password store raises a different error on each system
        if store := _system_store():
            return store.get_password(_SERVICE, address.url) or None
    return None


def forget_typed_password(address: Address) -> None:
    """Drop a password that was refused, so that it does not hide a stored one."""
    _typed_passwords.pop(address, None)


def remember_password(address: Address, password: str) -> bool:
    """Put a password in the system's store, and return whether that worked."""
    with suppress(Exception):
        if store := _system_store():
            store.set_password(_SERVICE, address.url, password)
            return True
    return False


def _system_store() -> Any:
    """Return the system's store, or None. A store of low priority may be a plain text file."""
    import keyring

    chosen = keyring.get_keyring()
    first = next(iter(getattr(chosen, "backends", ())), chosen)
    return first if first.priority >= 1 else None
