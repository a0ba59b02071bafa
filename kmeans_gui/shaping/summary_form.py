"""The Summarise dialog's questions: the date, order and amount columns, and which rows count."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLabel, QWidget

from kmeans_core.base.wording import plural, shortened
from kmeans_core.shape.form.answers import CellValue, Form, values_in_words
from kmeans_core.shape.form.guess import Lines
from kmeans_core.shape.form.marks import currencies_in
from kmeans_gui.widgets.controls import Choice, label

# The key of the entry that treats negative amounts and quantities as returns.
_BELOW_ZERO = ("", "")


class _Ticks(Choice):
    """A drop-down list in which a click ticks or unticks a line. Its first line sums them up."""

    def __init__(self, name: str, toggled: Callable[[CellValue], None], tip: str) -> None:
        super().__init__(name, lambda key: toggled(key) if key else None, tip=tip)

    def show_ticks(self, words: str, options: Mapping[CellValue, str], ticked: Any) -> None:
        self.offer({None: words, **options})
        self.setCurrentIndex(0)
        model = self.model()
        assert isinstance(model, QStandardItemModel)
        for place, key in enumerate(options, 1):
            item: QStandardItem = model.item(place)
            item.setCheckState(Qt.CheckState.Checked if key in ticked else Qt.CheckState.Unchecked)

    def keyPressEvent(self, event: Any) -> None:
        """Open the list on an arrow key, which would otherwise tick the next line unseen."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) or event.text().isalnum():
            self.showPopup()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: Any) -> None:
        event.ignore()


class SummaryForm(QFrame):
    """Shows the questions on how to summarise transactions, and reports each changed answer."""

    def __init__(
        self, titles: Mapping[str, str], since: QWidget, answered: Callable[[Form], None]
    ) -> None:
        super().__init__()
        self._titles, self._answered = titles, answered
        self._form = Form()
        self._lines: Lines | None = None
        self.when = self._choice("when", "When", "The date of a purchase or a visit.")
        self.order = self._choice("order", "Which order", "Lines that share it are one order.")
        self.amount = Choice("How much", self._pick_amount, tip="A line's total, or a unit price.")
        self.quantity = self._choice("quantity", "Times", "The quantity, if that is a unit price.")
        self.refund = self._choice("refund", "Less", "The part of the amount that was paid back.")
        self.once = QCheckBox("The amount is the order's total, repeated on its lines")
        self.once.clicked.connect(lambda on: self._answer(once_per_order=on))
        self.currency = Choice("Currency", self._pick_currency, tip="Each gets a spend of its own.")
        self.left_out = _Ticks("Leave out", self._toggle_left_out, "Such as failed payments.")
        self.returns = _Ticks("Returns", self._toggle_return, "They lower the spend.")
        self.action = Choice("Count each", self._pick_action, tip="Such as the actions in a log.")
        self._currency_label = label("Currency")

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(6)
        # The end-date control has its own label, so widen that to match the labels below it.
        width = self._currency_label.sizeHint().width() + 8
        grid.setColumnMinimumWidth(2, width)
        for words in since.findChildren(QLabel):
            words.setMinimumWidth(width)
        places: list[tuple[QWidget | str, int, int, int]] = [
            *(("When", 0, 0, 1), (self.when, 0, 1, 1), (since, 0, 2, 4)),
            *(("Which order", 1, 0, 1), (self.order, 1, 1, 1), (self.once, 1, 2, 4)),
            *(("How much", 2, 0, 1), (self.amount, 2, 1, 1)),
            *(("times", 2, 2, 1), (self.quantity, 2, 3, 1), ("less", 2, 4, 1)),
            (self.refund, 2, 5, 1),
            *(("Leave out", 3, 0, 1), (self.left_out, 3, 1, 1)),
            *(("Returns", 3, 2, 1), (self.returns, 3, 3, 3)),
            *(("Count each", 4, 0, 1), (self.action, 4, 1, 1)),
            *((self._currency_label, 4, 2, 1), (self.currency, 4, 3, 1)),
        ]
        for part, line, section, span in places:
            grid.addWidget(label(part) if isinstance(part, str) else part, line, section, 1, span)
        for section, stretch in (1, 4), (3, 3), (5, 3):
            grid.setColumnStretch(section, stretch)
        self.show_form(self._form, None)

    def show_form(self, form: Form, lines: Lines | None) -> None:
        """Show these answers in the controls, which are disabled until the data has loaded."""
        self._form, self._lines = form, lines
        self.setEnabled(lines is not None)
        columns = lines.columns if lines else []
        numbers = [c.name for c in columns if c.column.kind == "number"]
        marks = lines.marks if lines else []
        currencies = [c.name for c in lines.currency_columns() if c in marks] if lines else []
        dates = [c.name for c in columns if c.column.kind == "date"]
        for choice, answer, none, names in (
            (self.when, form.when, "no date", dates),
            (self.order, form.order, "each line is one", [c.name for c in columns]),
            (self.amount, form.amount, "no amount", numbers),
            (self.quantity, form.quantity, "1", numbers),
            (self.refund, form.refund, "nothing", numbers),
            (self.currency, form.currency, "all the same", currencies),
            (self.action, form.action, "nothing", [c.name for c in marks]),
        ):
            choice.offer(
                {name: self._titles.get(name, name) or none for name in ["", *names, answer]}
            )
            choice.show_key(answer)
        values = {
            (c.name, value): f"{shortened(self._titles[c.name], 24)} is "
            f"{shortened(value, 24) or 'blank'} ({plural(count, 'line')})"
            for c in marks
            for value, count in c.value_counts.items()
        }
        self.left_out.show_ticks(values_in_words(form.left_out) or "nothing", values, form.left_out)
        ticked = [*form.returns, *[_BELOW_ZERO] * form.negative_returns]
        returns = {_BELOW_ZERO: "Amounts and quantities below 0"} | values
        self.returns.show_ticks(form.returns_in_words() or "none", returns, ticked)
        self.once.setChecked(form.once_per_order)
        self.once.setVisible(bool(form.amount and form.order))
        for needs_amount in self.quantity, self.refund, self.returns, self.currency:
            needs_amount.setEnabled(bool(form.amount))
        for part in self._currency_label, self.currency:
            part.setVisible(len(self.currency.keys) > 1)

    def _choice(self, answer: str, name: str, tip: str) -> Choice:
        return Choice(name, partial(self._pick, answer), tip=tip)

    def _pick(self, answer: str, name: str) -> None:
        self._answer(**{answer: name})

    def _answer(self, **answers: Any) -> None:
        self._answered(replace(self._form, **answers))

    def _pick_amount(self, name: str) -> None:
        form = self._form
        self._answer(
            amount=name,
            quantity="" if name == form.quantity else form.quantity,
            negative_returns=form.negative_returns or not form.amount,
            returns=form.returns if name else (),
        )

    def _pick_currency(self, name: str) -> None:
        assert self._lines
        codes = currencies_in(self._lines.by_name[name].value_counts) if name else ()
        self._answer(currency=name, currencies=codes)

    def _pick_action(self, name: str) -> None:
        assert self._lines
        self._answered(self._lines.counting(self._form, name))

    def _toggle_left_out(self, value: CellValue) -> None:
        form = self._form
        self._answer(left_out=_toggled(form.left_out, value), returns=_without(form.returns, value))

    def _toggle_return(self, value: CellValue) -> None:
        form = self._form
        if value == _BELOW_ZERO:
            self._answer(negative_returns=not form.negative_returns)
        else:
            returns, left_out = _toggled(form.returns, value), _without(form.left_out, value)
            self._answer(returns=returns, left_out=left_out)


def _without(values: tuple[CellValue, ...], value: CellValue) -> tuple[CellValue, ...]:
    return tuple(each for each in values if each != value)


def _toggled(values: tuple[CellValue, ...], value: CellValue) -> tuple[CellValue, ...]:
    return _without(values, value) if value in values else (*values, value)
