"""The dialog that shows the model as a SQL query, for labelling rows inside a database."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialogButtonBox,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from kmeans_core.base.atomic import atomic_write
from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.base.wording import shortened
from kmeans_core.run.result import Result
from kmeans_core.store.added_columns import free_stem
from kmeans_core.store.model_file import notices_of_moves, sql_for
from kmeans_core.store.needed_joins import tables_behind
from kmeans_core.store.sql.scoring import default_table_name
from kmeans_gui.dialogs.dialog import Dialog
from kmeans_gui.document.jobs import Jobs
from kmeans_gui.document.sources import stem_of
from kmeans_gui.widgets.controls import STRETCH, Choice, label, row, set_role
from kmeans_gui.widgets.file_dialogs import ask_where_to_save, show_problem

_JOB = "sql"


class SqlDialog(Dialog):
    def __init__(self, parent: QWidget, jobs: Jobs, result: Result) -> None:
        super().__init__(parent, "Score in a database")
        self._jobs, self._result = jobs, result
        # The SQL that the Copy button copies. The editor's text would not do, because the editor
        # turns no-break spaces into spaces.
        self._query = ""
        source = result.source
        stored = next((each.style.sql_type for each in source.columns if each.style.sql_type), None)
        is_table = stored or source.input.database
        self.table = QLineEdit((source.reading.sheet or "") if is_table else stem_of(source.name))
        if source.input.database and source.input.database.query:
            self.table.setPlaceholderText("Your own query")
        self.table.setAccessibleName("Table")
        self.label_column = QLineEdit(free_stem(result.table))
        self.label_column.setAccessibleName("New column")
        self.label_column.setToolTip("The query stops if the table already has a column so named.")
        titles = {key: dialect.title for key, dialect in DIALECTS.items()}
        self.dialect = Choice("Database", lambda _: self._write(), titles, width=12)
        if stored:
            self.dialect.show_key(stored.dialect)
        self.as_view = QCheckBox("As a view named")
        self.as_view.setToolTip(
            "Write CREATE VIEW, for you to run. The app itself changes nothing."
        )
        self.view = QLineEdit(f"{self.table.text() or 'query'}_clusters")
        self.view.setAccessibleName("View")
        self.private = QCheckBox("Private query")
        self.private.setToolTip(
            "The query may then show rare values and small clusters. Keep it like the table itself."
        )
        self.sql = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.sql.setAccessibleName("SQL")
        self.sql.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.copy = self.buttons.addButton("Copy", QDialogButtonBox.ButtonRole.ActionRole)
        set_role(self.copy, "go")
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(self._query))
        self.save = self.buttons.addButton("Save…", QDialogButtonBox.ButtonRole.ActionRole)
        self.save.clicked.connect(self._save)
        about = label("This query returns the table's rows with their clusters.", "muted")
        choices = row(
            *(label("Table"), (self.table, 2)),
            *(label("  New column"), (self.label_column, 1)),
            *(label("  Database"), self.dialect),
        )
        self.joined = {
            name: QLineEdit(_usual_name(name, result))
            for name in tables_behind(result.working.steps, result.model.preparation.spans)
        }
        joins = []
        for name, box in self.joined.items():
            box.setAccessibleName(f"Table for {name}")
            box.textChanged.connect(self._write)
            joins.append(row(label(f"Table for {shortened(name)}"), (box, 1)))
        moves = (label(notice.text, "muted", wrap=True) for notice in notices_of_moves(result))
        self.lay_out(
            820,
            560,
            about,
            *moves,
            choices,
            *joins,
            row(self.as_view, (self.view, 1), STRETCH, self.private),
            (self.sql, 1),
        )
        self.table.textChanged.connect(self._write)
        self.label_column.textChanged.connect(self._write)
        self.as_view.toggled.connect(self._write)
        self.view.textChanged.connect(self._write)
        self.private.toggled.connect(self._write)
        self.finished.connect(lambda: jobs.cancel(_JOB))
        self._write()

    def _save(self) -> None:
        stem = f"{stem_of(self._result.table.name)}_clusters"
        if target := ask_where_to_save(self, "Save the query", stem, {"SQL": ".sql"}):
            try:
                with atomic_write(target.path) as temporary:
                    temporary.write_bytes(f"{self._query}\n".encode())
            except UserError as error:
                show_problem(self, str(error))

    def _write(self) -> None:
        view = self.view.text() if self.as_view.isChecked() else None
        self.view.setEnabled(view is not None)
        result, table, dialect = self._result, self.table.text(), self.dialect.key
        label_column, private = self.label_column.text(), self.private.isChecked()
        joined = {name: box.text() for name, box in self.joined.items()}

        def done(sql: str) -> None:
            self._query = sql
            self.sql.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
            self.sql.setPlainText(sql)
            self.copy.setEnabled(True)
            self.save.setEnabled(True)

        def failed(error: UserError) -> None:
            self.sql.setLineWrapMode(QPlainTextEdit.LineWrapMode.WidgetWidth)
            self.sql.setPlainText(str(error))

        self.copy.setEnabled(False)
        self.save.setEnabled(False)
        self._jobs.start(
            _JOB,
            "view",
            lambda _: sql_for(
                result,
                table,
                dialect,
                private=private,
                label_column=label_column,
                join=joined,
                view=view,
            ),
            done,
            failed=failed,
        )


def _usual_name(joined: str, result: Result) -> str:
    """Return what the database probably calls a joined table."""
    table = result.working_tables.joined[joined]
    is_table = table.columns[0].style.sql_type and table.reading.sheet
    return (table.reading.sheet or "") if is_table else default_table_name(joined)
