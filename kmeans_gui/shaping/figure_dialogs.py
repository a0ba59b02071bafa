"""Asks how figures are written: a currency for some columns, and the word for the rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.recipe.formats import LONGEST_ROW_WORD
from kmeans_core.recipe.recipe import SETTINGS, Recipe
from kmeans_core.tables.table import Table
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import label


class WordDialog(Dialog):
    """Asks for one word and puts it in the settings. It stays open if the word is refused."""

    def __init__(
        self, parent: QWidget, document: Document, title: str, about: str,
        change: Callable[[Recipe, str], Recipe],
    ) -> None:  # fmt: skip
        super().__init__(parent, title, Button.Ok | Button.Cancel)
        self._document, self._change = document, change
        self.field = QLineEdit(maxLength=LONGEST_ROW_WORD)
        self.field.setAccessibleName(title)
        self.problem = label(role="error", wrap=True)
        self.lay_out(440, 190, label(about, "muted", wrap=True), self.field, (self.problem, 1))
        document.opened.connect(self.reject)

    def accept(self) -> None:
        try:
            recipe = self._change(self._document.recipe, self.field.text().strip())
        except UserError as error:
            self.problem.setText(str(error))
            return
        self._document.edit(self.windowTitle(), recipe=recipe)
        super().accept()


def with_format(table: Table, names: Sequence[str], recipe: Recipe, word: str) -> Recipe:
    """Return the settings with a number format, such as a currency, for the named columns."""
    stated = SETTINGS["formats"].for_table(dict.fromkeys(names, word or "currency"), table)
    return replace(recipe, formats=(*recipe.formats, *stated))


def ask_currency(parent: QWidget, document: Document, table: Table, names: Sequence[str]) -> None:
    """Open a dialog that makes the named columns money, in a currency that the user types."""
    about = "Type the currency's sign or code, such as $, € or CHF. No value is converted."
    dialog = WordDialog(
        parent, document, "Currency", about, lambda r, sign: with_format(table, names, r, sign)
    )
    signs = (column.format.sign for column in (*map(table.column, names), *table.columns))
    dialog.field.setText(next(filter(None, signs), ""))
    dialog.field.selectAll()
    dialog.open()


def ask_row_word(parent: QWidget, document: Document) -> None:
    """Open a dialog that sets what cards, tables and reports call the rows."""
    about = "Cards, tables and reports use this word, as in “35% of customers”. Give the plural."
    dialog = WordDialog(
        parent, document, "What the rows are", about, lambda r, word: replace(r, rows_are=word)
    )
    dialog.field.setText(document.result.rows_are if document.result else "")
    dialog.field.setPlaceholderText("Named after their id")
    dialog.field.selectAll()
    dialog.open()
