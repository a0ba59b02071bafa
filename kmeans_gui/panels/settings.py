"""The settings that concern all columns: scaling, gaps, k, and the advanced ones."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QSpinBox

from kmeans_core.methods.kmeans.fit import MAX_K
from kmeans_core.recipe.recipe import CHOICE_NAMES, MAX_K_TO_TRY, MAX_SEED, SETTING_NAMES
from kmeans_gui.base import text, theme
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import (
    Choice,
    boxed,
    column,
    label,
    row,
    set_quietly,
    tool_button,
    whole_number,
)

WHEN_TO_USE = {
    "scale": {
        "zscore": "Gives every column the same spread, so that its unit does not matter.",
        "robust": "Scales by the median and the interquartile range, which outliers cannot move.",
        "range": "Puts every column between 0 and 1. Good for ratings with fixed ends.",
        "none": "For columns in one unit. Otherwise the one with the largest numbers decides all.",
    },
    "missing": {
        "skip": "A row with a gap gets no cluster. It stays in the table and the export.",
        "fill": "Every row gets a cluster. Good where gaps are few and fall at random.",
    },
    "distance": {
        "plain": "Straight-line distance between the scaled rows. Start here.",
        "decorrelated": "Mahalanobis distance: for columns that move together and count twice.",
        "learned": "Finds the directions that tell clusters apart. For noisy or tilted groups.",
    },
    "method": {
        "kmeans": "Fast, and right for compact groups. Start here.",
        "mixture": "For groups that differ in shape, tilt or spread. Gives each row a probability.",
        "bayesian": "A mixture that finds the number of clusters itself.",
        "spectral": "For curved or nested groups, such as rings.",
    },
}


class SettingsPanel(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.choices = {setting: self._choice(setting) for setting in WHEN_TO_USE}
        self.k = self._number("k", 1, MAX_K, "k: how many groups to split the rows into.")
        self.auto = QCheckBox("Auto")
        self.auto.setAccessibleName("Choose the number of clusters for me")
        self.auto.setToolTip(text.tip("Takes the suggested number, settled on a seeded sample."))
        self.auto.clicked.connect(self._switch_auto)
        self.k_max = self._number("k_max", 2, MAX_K_TO_TRY, "How far Auto and the elbow look.")
        self.seed = self._number("seed", 0, MAX_SEED, "The same seed gives the same clusters.")
        self._k_label = label("Clusters")

        self.fold = tool_button("Advanced", None, role="fold", tip="When round clusters are wrong.")
        self.fold.setCheckable(True)
        self.fold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.fold.toggled.connect(self._unfold)
        self._advanced = boxed(
            self._form(
                ("Method", self.choices["method"]),
                ("Distance", self.choices["distance"]),
                ("Try up to", self.k_max),
                ("Seed", self.seed),
            )
        )
        basic = self._form(
            ("Scaling", self.choices["scale"]),
            ("Gaps", self.choices["missing"]),
            (self._k_label, row((self.k, 1), self.auto, spacing=10)),
        )
        self.setLayout(column(basic, self.fold, self._advanced, spacing=4))
        self._unfold(False)
        document.edited.connect(self._show)
        document.result_changed.connect(self._show)

    def _form(self, *lines: tuple[Any, Any]) -> QFormLayout:
        form = QFormLayout(horizontalSpacing=8, verticalSpacing=5)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, field in lines:
            title = label(name) if isinstance(name, str) else name
            title.setMinimumWidth(self.fontMetrics().horizontalAdvance("Try up to") + 4)
            form.addRow(title, field)
        return form

    def _choice(self, setting: str) -> Choice:
        box = Choice(
            SETTING_NAMES[setting], lambda key: self._set(setting, key), CHOICE_NAMES[setting]
        )
        box.explain(WHEN_TO_USE[setting])
        return box

    def _number(self, setting: str, least: int, most: int, tip: str) -> QSpinBox:
        name = SETTING_NAMES[setting]
        return whole_number(name, least, most, lambda value: self._set(setting, value), tip)

    def _set(self, setting: str, value: object) -> None:
        self._document.edit_recipe(SETTING_NAMES[setting], **{setting: value})

    def _switch_auto(self, on: bool) -> None:
        self._set("k", None if on else self.k.value())

    def _unfold(self, shown: bool) -> None:
        self.fold.setIcon(theme.icon("unfolded" if shown else "folded"))
        self._advanced.setVisible(shown)

    def _show(self) -> None:
        recipe, result = self._document.recipe, self._document.result
        for setting, box in self.choices.items():
            box.show_key(getattr(recipe, setting))
            box.setToolTip(text.tip(WHEN_TO_USE[setting][box.key]))
        distance = self.choices["distance"]
        distance.setEnabled(not recipe.is_mixture)
        if recipe.is_mixture:
            distance.setToolTip(text.tip("A mixture learns each cluster's shape itself."))
        self._k_label.setText("At most" if recipe.method == "bayesian" and recipe.k else "Clusters")
        self.auto.setChecked(recipe.k is None)
        set_quietly(self.k, recipe.k or (result.k if result else self.k.value()))
        set_quietly(self.k_max, recipe.k_max)
        set_quietly(self.seed, recipe.seed)
        # A choice that a notice's button made must not stay hidden.
        unusual = recipe.advanced_choices
        self.fold.setText(f"Advanced: {', '.join(unusual)}" if unusual else "Advanced")
