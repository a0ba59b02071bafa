"""The fields in which a user says where a database is, and logs in to it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPushButton, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.tables.formats.databases.access import PASSWORD_VARIABLE
from kmeans_core.tables.formats.databases.address import Address, parse_url
from kmeans_core.tables.formats.databases.drivers import odbc_sources
from kmeans_gui.base import text
from kmeans_gui.widgets.controls import STRETCH, Choice, boxed, column, label, row

_KIND_TIP = "For SQL Server, Snowflake, BigQuery or Databricks, set up an ODBC source first."
_REMEMBER_TIP = (
    "Keep the password in the system's store. It is never written to a project. The variable "
    f"{PASSWORD_VARIABLE} can hold it instead."
)


class LoginForm(QWidget):
    """Holds the fields of a database's address, and its password."""

    def __init__(self, address: Address, changed: Callable[[], None]) -> None:
        super().__init__()
        # `_typed` is the Server field's text at its last edit, which tells pasting from typing.
        self._changed, self._typed = changed, ""
        self._fields: dict[QLineEdit, QWidget] = {}
        self.kind = Choice("Connect to", lambda _: self._adapt(), {}, _KIND_TIP, width=13)
        self.server = self._field("Server", "db.example.com, or a URL")
        self.port, self.name = self._field("Port", "5432"), self._field("Database")
        self.user, self.password = self._field("User"), self._field("Password")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.remember = QCheckBox("Remember the password")
        self.remember.setToolTip(text.tip(_REMEMBER_TIP))
        self.connect_button = QPushButton("Connect")
        kind = column(label("Connect to", "muted"), self.kind, spacing=2)
        fields = zip(self._fields.values(), (10, 3, 6, 6, 6), strict=True)
        last = row(STRETCH, self.remember, self.connect_button, spacing=12)
        self.setLayout(column(row(kind, *fields, spacing=8), last))
        self.server.textEdited.connect(self._server_edited)
        self.show_address(address)

    def address(self) -> Address:
        user = self.user.text().strip()
        if self.kind.key:
            return Address("odbc", self.kind.key, user=user)
        host, port, name = (each.text().strip() for each in (self.server, self.port, self.name))
        if "://" in host:
            self._take_url(host)
            return self.address()
        return replace(self._postgres, host=host, port=port, database=name, user=user)

    def show_address(self, address: Address) -> None:
        source = address.host if address.scheme == "odbc" else ""
        # Keep the whole address, since a URL's other settings, such as sslmode, have no field.
        self._postgres = Address("postgresql", "") if source else address
        sources = dict.fromkeys(filter(None, [*odbc_sources(), source]))
        self.kind.offer({"": "PostgreSQL"} | {name: f"ODBC: {name}" for name in sources})
        self.kind.show_key(source)
        self.server.setText(self._postgres.host)
        self.port.setText(address.port)
        self.name.setText(address.database)
        self.user.setText(address.user)
        self._enable_fields()

    def _field(self, name: str, example: str = "") -> QLineEdit:
        field = QLineEdit()
        field.setAccessibleName(name)
        field.setPlaceholderText(example)
        field.textEdited.connect(lambda _: self._changed())
        self._fields[field] = boxed(column(label(name, "muted"), field, spacing=2))
        return field

    def _take_url(self, url: str) -> None:
        address, password = parse_url(url)
        self.show_address(address)
        self.password.setText(password or self.password.text())

    def _server_edited(self, words: str) -> None:
        """Spread a pasted URL over the fields, so that its password is hidden at once."""
        was_pasted, self._typed = words[:-1] != self._typed, words
        if was_pasted and "://" in words:
            with suppress(UserError):  # ignore a malformed URL for now; pressing Connect reports it
                self._take_url(words)

    def _adapt(self) -> None:
        self._enable_fields()
        self._changed()

    def _enable_fields(self) -> None:
        for field in (self.server, self.port, self.name):
            self._fields[field].setEnabled(not self.kind.key)
