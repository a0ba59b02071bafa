"""The Database dialog, which connects to a server and picks a table or a query with a preview."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QListWidget,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural
from kmeans_core.tables.formats.databases.access import (
    database,
    is_approved,
    remember_password,
)
from kmeans_core.tables.formats.databases.address import Address, parse_url
from kmeans_core.tables.formats.databases.connection import table_names
from kmeans_core.tables.inputs import DatabaseInput
from kmeans_core.tables.read import read_preview
from kmeans_core.tables.table import Table
from kmeans_gui.dialogs.database_login import LoginForm
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.widgets.controls import (
    STRETCH,
    boxed,
    column,
    label,
    row,
    search_box,
    set_role,
)
from kmeans_gui.widgets.rows.view import RowsView

_JOB, _LAST_URL = "database", "database/last"
_PREVIEW_ROWS = 100
_QUERY_ROW = 0  # the first entry in the list of tables stands for a query of the user's own


class DatabaseDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        jobs: Jobs,
        chosen: Callable[[DatabaseInput], None],
        start: DatabaseInput | None = None,
        *,
        title: str = "Open a database",
        verb: str = "Open",
        use_file: Callable[[], None] | None = None,
        only_its_tables: bool = False,
    ) -> None:
        """Build the dialog, which passes the picked table or query to `chosen` on OK.

        It opens on the database `start`, and connects unasked only if the user has approved that.
        """
        super().__init__(parent, title, Button.Ok | Button.Cancel)
        self._jobs, self._start, self._only_its_tables = jobs, start, only_its_tables
        self._url: str | None = None  # the address that the list of tables came from
        self.login = LoginForm(_first_address(start), self._disconnect)
        self.login.setHidden(bool(start and only_its_tables and is_approved(start)))
        self.search, self.tables = search_box("Find a table"), QListWidget()
        self.tables.setAccessibleName("Tables")
        self.tables.setStyleSheet("QListWidget::item { height: 24px; padding: 0 4px; }")
        self.tables.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.query = QPlainTextEdit(start.query if start else "", tabChangesFocus=True)
        self.query.setAccessibleName("Query")
        self.query.setPlaceholderText("SELECT * FROM orders WHERE status = 'paid'")
        self.query.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.try_query = QPushButton("Preview", autoDefault=False)
        self._editor = boxed(column(self.query, row(STRETCH, self.try_query)))
        self.preview, self.summary = RowsView("Preview"), label(wrap=True)
        self.summary.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.go = self.buttons.button(Button.Ok)
        self.go.setText(verb)
        if use_file:
            role = QDialogButtonBox.ButtonRole.ResetRole
            self.use_file = self.buttons.addButton("Use a file…", role)
            self.use_file.clicked.connect(self.reject)
            self.use_file.clicked.connect(lambda: use_file())
        card = boxed(column(self.preview, margin=4), card=True)
        tables = boxed(column(self.tables, margin=4), card=True)
        sides = (column(self.search, tables), 1), (column((self._editor, 2), (card, 3)), 3)
        self.lay_out(940, 600, self.login, (row(*sides, spacing=10), 1), self.summary)

        self.login.connect_button.clicked.connect(self._connect)
        self.search.textChanged.connect(self._narrow)
        self.tables.currentRowChanged.connect(self._pick)
        self.tables.itemDoubleClicked.connect(lambda _: self.go.click())
        self.query.textChanged.connect(self._enable)
        self.try_query.clicked.connect(self._read)
        self.accepted.connect(lambda: chosen(self._input()))
        self.finished.connect(lambda: jobs.cancel(_JOB))
        self._disconnect()
        if start and is_approved(start):
            self._connect()

    @property
    def _is_query(self) -> bool:
        return self.tables.currentRow() == _QUERY_ROW

    def _input(self) -> DatabaseInput:
        assert self._url is not None
        if self._is_query:
            return database(self._url, query=self.query.toPlainText())
        return database(self._url, self.tables.currentItem().text())

    def _disconnect(self) -> None:
        self._jobs.cancel(_JOB)
        self._url = None
        self.tables.clear()
        self._editor.setVisible(bool(self._start and self._start.query))
        self._show(None, "Connect to see the tables. The app only reads from the database.")
        if (start := self._start) and not is_approved(start):
            what = "the query above" if start.query else f"the table {start.options.sheet}"
            self._say(f"The project reads {what} at {start.url}. Connect only if you trust it.")

    def _connect(self) -> None:
        try:
            address = self.login.address()
            password, remember = self.login.password.text(), self.login.remember.isChecked()
            server = database(address.url, password=password)
        except UserError as error:
            self._refuse(error)
            return

        def work(job: Job) -> tuple[list[str], bool]:
            names = table_names(server, job)
            return names, bool(remember and password) and not remember_password(address, password)

        def done(found: tuple[list[str], bool]) -> None:
            self._url = server.url
            QSettings().setValue(_LAST_URL, server.url)
            self._list(found[0])
            if found[1]:
                self.login.remember.setChecked(False)
                self.login.remember.setEnabled(False)
                self.login.remember.setText("This system has no store to remember a password in")

        self._disconnect()
        self._say(f"Connecting to {address.title}…")
        self._jobs.start(_JOB, "view", work, done, failed=self._refuse)

    def _list(self, names: list[str]) -> None:
        start = None if self._only_its_tables else self._start
        if start and start.options.sheet and start.options.sheet not in names:
            names = [*names, start.options.sheet]
        self.tables.addItems(["Write a query…", *names])
        self._narrow()
        hint = "Choose a table or a view" if names else "No table is open to this user"
        self._say(f"Connected. {hint}.")
        if start and (start.query or start.options.sheet):
            self.tables.setCurrentRow(
                _QUERY_ROW if start.query else 1 + names.index(start.options.sheet or "")
            )
        self._enable()

    def _narrow(self) -> None:
        wanted = self.search.text().casefold()
        for place in range(self.tables.count()):
            item = self.tables.item(place)
            is_other = wanted not in item.text().casefold()
            item.setHidden(self._only_its_tables if place == _QUERY_ROW else is_other)

    def _pick(self, place: int) -> None:
        if place < 0:
            return
        self._editor.setVisible(self._is_query)
        if self._is_query:
            self._jobs.cancel(_JOB)
            self._show(None, "Type or paste one SELECT. Preview shows its first rows.")
            self.query.setFocus()
        else:
            self._read()

    def _read(self) -> None:
        input = self._input()

        def done(table: Table) -> None:
            rows = "The first " * (table.n_rows == _PREVIEW_ROWS) + plural(table.n_rows, "row")
            self._show(table, f"{rows}, with {plural(len(table.columns), 'column')}.")

        self._show(None, "Reading the first rows…")
        self._jobs.start(
            _JOB,
            "view",
            lambda job: read_preview(input, _PREVIEW_ROWS, job),
            done,
            failed=self._refuse,
        )

    def _show(self, table: Table | None, words: str) -> None:
        self.preview.show_rows(table, None, np.arange(table.n_rows if table else 0))
        self._say(words)
        self._enable()

    def _refuse(self, error: UserError) -> None:
        self._say(str(error), "error")

    def _say(self, words: str, role: str = "muted") -> None:
        self.summary.setText(words)
        set_role(self.summary, role)

    def _enable(self) -> None:
        is_connected, has_query = self._url is not None, bool(self.query.toPlainText().strip())
        self.search.setEnabled(is_connected)
        self.tables.setEnabled(is_connected)
        self.try_query.setEnabled(is_connected and has_query)
        is_chosen = has_query if self._is_query else self.tables.currentRow() > _QUERY_ROW
        self.go.setEnabled(is_connected and is_chosen)
        (self.go if is_connected else self.login.connect_button).setDefault(True)


def _first_address(start: DatabaseInput | None) -> Address:
    """Return the database address to show first: the given one, or else the last one used."""
    try:
        return parse_url(start.url if start else str(QSettings().value(_LAST_URL, "")))[0]
    except UserError:
        return Address("postgresql", "")
