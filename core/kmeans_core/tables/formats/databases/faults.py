"""Turns a driver's error into a message that names its cause and the way out."""

import os
import re

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened
from kmeans_core.tables.formats.databases.access import (
    CONNECT,
    PASSWORD_VARIABLE,
    forget_typed_password,
)
from kmeans_core.tables.formats.databases.address import Address

# Matches the prefixes and codes that drivers add around a server's error message.
_NOISE = re.compile(
    r"^[A-Z_]+: |\[[^]]*]|\(\d+\) \(SQL\w+\)|Failed to [\w ]+: |could not begin COPY: |"
    r"\b(ERROR|FATAL): +|connection to server .*? failed: |;\nError while .*|"
    r"\n\s*(LINE \d|Query was|HINT|CONTEXT|Is the server running).*|\. SQLSTATE: \w+",
    re.DOTALL,
)


class QueryRefused(UserError):
    """Says that the database was reached and would not run a query."""


def connection_fault(error: Exception, address: Address, password: str | None) -> UserError:
    """Return the message for a failure to connect. libpq gives no SQLSTATE, so its words count."""
    state, said, where = _state_of(error), _own_words(error, password), address.title

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, said, re.IGNORECASE))

    if state == "IM002":
        return UserError(
            f"There is no ODBC source called {address.host}. Set it up in the system's ODBC "
            "administrator or in odbc.ini, or choose another."
        )
    if state in ("IM003", "IM004", "IM014") or says("can't open lib"):
        return UserError(f"The driver of {where} is not installed. Install it. It said: {said}")
    if says("no password supplied"):
        return UserError(
            f"A password is needed for {where}. Enter it, or set {PASSWORD_VARIABLE}.", CONNECT
        )
    if says("permission denied|pg_hba.conf|not permitted to log in"):
        return UserError(f"You have no permission to connect to {where}. It said: {said}")
    if state.startswith("28") or says("authentication failed|login failed"):
        forget_typed_password(address)
        is_from_variable = password and password == os.environ.get(PASSWORD_VARIABLE)
        way_out = f"Check {PASSWORD_VARIABLE}" if is_from_variable else "Enter them again"
        return UserError(f"The user name or password is wrong for {where}. {way_out}.", CONNECT)
    if state.startswith("HYT") or says(
        "refused|translate host|timeout|timed out|unreachable|no route|no such file"
    ):
        return UserError(
            f"The server of {where} cannot be reached. Check its name and port, and your network "
            f"or VPN. The driver said: {said}"
        )
    return UserError(f"There is no connection to {where}. It said: {said}")


def query_fault(error: Exception, address: Address, password: str | None) -> UserError:
    """Return the message for a query that failed after the connection was made."""
    state, said = _state_of(error), _own_words(error, password)
    is_dropped = re.search(r"closed the connection|terminating connection|no connection", said)
    if state.startswith(("08", "57P")) or is_dropped:
        return UserError(
            f"The connection to {address.title} was lost before all rows had come. Try again."
        )
    if state == "42501" or re.search(r"permission (was )?denied|insufficient priv", said, re.I):
        return UserError(
            f"You have no permission to read this in {address.title}. Ask its owner for SELECT. "
            f"It said: {said}"
        )
    if state == "25006" or re.search("read-?only", said):
        return UserError(f"The query would change the database, and the app only reads: {said}")
    if state in ("57014", "HYT00"):
        return UserError(f"The server of {address.title} stopped the query. It said: {said}")
    return QueryRefused(f"The database could not run the query. It said: {said}")


def _state_of(error: Exception) -> str:
    """Return the error's SQLSTATE, which ADBC holds as a field and pyodbc as its first argument."""
    state = getattr(error, "sqlstate", None) or (error.args[0] if len(error.args) > 1 else "")
    return state if isinstance(state, str) else ""


def _own_words(error: Exception, password: str | None) -> str:
    said = str(error.args[-1]) if error.args else type(error).__name__
    said = said.replace(password, "…") if password else said
    return shortened(" ".join(_NOISE.sub("", said).split()), 300)
