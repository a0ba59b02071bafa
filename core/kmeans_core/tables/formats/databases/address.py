"""Parses a database's URL, and keeps its password apart from it."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl, quote, unquote, urlencode

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names

Scheme = Literal["postgresql", "odbc"]

# Matches a database URL. The user name reaches to the last @, so that no piece of a password is
# taken for the host.
_URL = re.compile(
    r"(?P<scheme>postgres(?:ql)?|odbc)://(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[^]]*]|[^:/?@]*)(?::(?P<port>\d{1,5}))?(?:/(?P<name>[^?]*))?(?:\?(?P<rest>.*))?",
    re.IGNORECASE | re.DOTALL,
)
# The PostgreSQL (libpq) connection settings that a URL may have: they hold no secret and write no
# file.
_SETTINGS = (
    *("sslmode", "sslrootcert", "sslcert", "sslkey", "channel_binding", "gssencmode"),
    *("connect_timeout", "options", "target_session_attrs", "application_name"),
)
# Characters refused in an ODBC name, since they would add settings to the connection string.
_NOT_IN_ODBC_NAMES = re.compile(r"[;{}=]")


@dataclass(frozen=True)
class Address:
    """Says where a database is, and who logs in to it. It never holds a password."""

    scheme: Scheme
    host: str  # a server, a socket's folder, or the name of an ODBC data source
    port: str = ""
    database: str = ""
    user: str = ""
    settings: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        if not "".join([self.host, self.database, self.user]).isprintable():
            raise UserError("The database's address holds a line break or another control code.")
        if "@" in self.host:
            raise UserError("Give the server's name alone, without the user.")
        if self.port and not (self.port.isdecimal() and 0 < int(self.port) < 65_536):
            raise UserError("The port must be a number from 1 to 65535.")
        if any(name not in _SETTINGS for name, _ in self.settings):
            known = join_names(_SETTINGS, len(_SETTINGS), "or")
            raise UserError(f"The address has a setting that is not known. Give only {known}.")
        if self.scheme == "odbc" and (
            not self.host
            or any((self.port, self.database, self.settings))
            or _NOT_IN_ODBC_NAMES.search(self.host + self.user)
        ):
            raise UserError("Name an ODBC data source that is set up, as in odbc://user@Warehouse.")

    @property
    def url(self) -> str:
        """Return the address in the form that `parse_url` reads."""
        host = f"[{self.host}]" if ":" in self.host else quote(self.host, safe="")
        parts = (
            (self.user, f"{quote(self.user, safe='')}@"),
            (self.host, host),
            (self.port, f":{self.port}"),
            (self.database, f"/{quote(self.database, safe='')}"),
            (self.settings, f"?{urlencode(self.settings)}"),
        )
        return f"{self.scheme}://" + "".join(text for given, text in parts if given)

    @property
    def title(self) -> str:
        """Return how messages name the database, such as "shop on db.example.com"."""
        if self.scheme == "odbc":
            return f"the ODBC source {self.host}"
        server = (self.host or "this computer") + (f", port {self.port}" if self.port else "")
        return f"{self.database or 'the database'} on {server}"


def parse_url(url: str) -> tuple[Address, str | None]:
    """Return a URL's address, and any password in it. No error repeats the URL."""
    if not (found := _URL.fullmatch(url.strip())) or "password=" in (found["user"] or ""):
        raise UserError(
            "Give the database as postgresql://user@host/name, or as odbc://user@SOURCE."
        )
    settings = dict(parse_qsl(found["rest"] or ""))

    def part(group: str, setting: str) -> str:
        return settings.pop(setting, None) or unquote(found[group] or "")

    host, port = part("host", "host").strip("[]"), part("port", "port")
    name, user, password = (
        part("name", "dbname"),
        part("user", "user"),
        part("password", "password"),
    )
    scheme: Scheme = "odbc" if found["scheme"].lower() == "odbc" else "postgresql"
    return Address(scheme, host, port, name, user, tuple(settings.items())), password or None
