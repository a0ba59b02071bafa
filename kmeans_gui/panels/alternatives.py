"""The panel of alternative clusterings: a card for each, which a click switches to."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt

from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.alternatives.choose import MOST_SHOWN
from kmeans_core.run.alternatives.find import Alternative, find_alternatives
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.widgets.alternative_card import AlternativeCard
from kmeans_gui.widgets.controls import OneLine, column, label
from kmeans_gui.widgets.panel import Panel

_TITLE = "Other ways to group these {}"
_LOOKING, _NONE_FOUND = "Looking…", "No other grouping differs much from this one."
_KEPT = "These clusters are locked."


class AlternativesPanel(Panel):
    """Shows alternative clusterings as cards, at a fixed height so that nothing jumps.

    The cards stay while the user goes from one to another. A second click on the card in use goes
    back to the result that they were found for.
    """

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.setProperty("card", True)
        self.tools.hide()
        # The recipe of the result for which these alternative groupings were found.
        self._origin = Recipe(())
        # The k of the result that the cards were found for. It is kept apart because naming a
        # cluster writes k into the recipe.
        self._origin_k: int | None = None
        self._is_complete = False  # whether the search for alternatives ran to its end
        self.cards = [AlternativeCard() for _ in range(MOST_SHOWN)]
        for card in self.cards:
            card.clicked.connect(partial(self._take, card))
        self.note = label(role="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.heading = OneLine(_TITLE.format("rows"), "heading")
        self.heading.setContentsMargins(4, 2, 0, 2)
        layout = column(self.heading, *self.cards, margin=6, spacing=3)
        self.setLayout(layout)
        self.setFixedHeight(self.sizeHint().height())
        # The note is shown in place of the cards until there are some.
        layout.addWidget(self.note, 1)
        layout.addStretch()
        self.reset()
        document.edited.connect(self._mark_card_in_use)
        document.jobs.ticked.connect(self._follow_search)

    @property
    def alternatives(self) -> list[Alternative]:
        return [card.alternative for card in self.cards if card.alternative]

    def reset(self) -> None:
        self._is_complete = False
        for card in self.cards:
            card.show_alternative(None)
        self.note.show()
        self.note.setText("")

    def show_result(self, result: Result, findings: Findings) -> None:
        recipe = result.recipe
        self.heading.say(_TITLE.format(result.rows_are))
        if self._is_complete and self._is_origin(recipe):
            self._origin = recipe
        elif not any(_gives(recipe, each) for each in self.alternatives):
            self.reset()
            if recipe.kept_from:
                self.note.setText(_KEPT)
            elif not self.document.outdated:
                self._search(findings)
        self._mark_card_in_use()

    def _search(self, findings: Findings) -> None:
        def search(job: Job) -> None:
            for alternative in find_alternatives(findings, job):
                job.post(self._add, alternative)

        def finished(_: None) -> None:
            self._is_complete = True
            self.note.setText("" if self.alternatives else _NONE_FOUND)

        self._origin, self._origin_k = findings.result.recipe, findings.result.fitted_k
        self.note.setText(_LOOKING)
        self.ask("search", search, finished, slow="Finding other ways to group the rows")

    def _add(self, alternative: Alternative) -> None:
        self.cards[len(self.alternatives)].show_alternative(alternative)
        self.note.hide()
        self._mark_card_in_use()

    def _follow_search(self) -> None:
        """Clear the note that alternatives are being searched for, if the search was cancelled."""
        if self.note.text() == _LOOKING and not self.is_asking("search"):
            self.note.setText("")

    def _mark_card_in_use(self) -> None:
        """Highlight the alternative in use, and disable all cards if the settings have changed."""
        recipe = self.document.recipe
        for card in self.cards:
            card.setChecked(bool(card.alternative and _gives(recipe, card.alternative)))
        applies = self._is_origin(recipe) or any(card.isChecked() for card in self.cards)
        for card in self.cards:
            card.setEnabled(applies)

    def _is_origin(self, recipe: Recipe) -> bool:
        origin = _unnumbered(self._origin)
        return _unnumbered(recipe) in (origin, replace(origin, k=origin.k or self._origin_k))

    def _take(self, card: AlternativeCard) -> None:
        if card.alternative:
            goes_back = _gives(self.document.recipe, card.alternative)
            recipe = self._origin if goes_back else card.alternative.recipe
            # Passing `looks` (the clusters' names and colours), even as None, makes the recipe run
            # as it is, without edits from earlier results.
            self.document.edit("Other grouping", recipe=recipe, looks=None)


def _gives(recipe: Recipe, alternative: Alternative) -> bool:
    return _unnumbered(recipe) == alternative.recipe


def _unnumbered(recipe: Recipe) -> Recipe:
    """Return the settings without cluster edits, if those only renumber the clusters."""
    return recipe if recipe.in_effect("edits") else replace(recipe, edits=())
