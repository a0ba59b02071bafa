"""Holds the document's current settings, and the steps of Undo that lead to them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from kmeans_core.recipe.recipe import Recipe
from kmeans_gui.document.state import State

UNDO_STEPS = 200


class History(QObject):
    # Emitted after an edit, Undo or Redo. It carries the settings that were in force before.
    entered = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self, undoLimit=UNDO_STEPS)
        self.state = State(Recipe(()))
        # The settings as the last edit, Undo or Redo left them. `amend` does not change this.
        self.last_entered = self.state
        self._amended = WeakKeyDictionary[State, State]()

    def restart(self, state: State) -> None:
        """Start the history afresh from these settings, with nothing to undo."""
        self.state = self.last_entered = state
        self.undo_stack.clear()
        # Mark the Undo stack as clean, which `clear` does not do if it is already empty.
        self.undo_stack.setClean()

    def push(self, text: str, state: State) -> None:
        """Change to these settings as one undoable action, with `text` as its name in the menu."""
        self.undo_stack.push(_UndoStep(text, self._enter, self.last_entered, state))

    def amend(self, **changes: Any) -> None:
        """Change the current settings without a new step of Undo, to record what a run found."""
        self.state = self._amended[self.last_entered] = replace(self.state, **changes)

    def _enter(self, state: State) -> None:
        left = self.state
        self.last_entered, self.state = state, self._amended.get(state, state)
        self.entered.emit(left)


class _UndoStep(QUndoCommand):
    def __init__(self, text: str, enter: Callable[[State], None], old: State, new: State) -> None:
        super().__init__(text)
        self._enter, self._old, self._new = enter, old, new

    def undo(self) -> None:
        self._enter(self._old)

    def redo(self) -> None:
        self._enter(self._new)
