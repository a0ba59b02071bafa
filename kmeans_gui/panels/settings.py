"""The panel of settings that apply to all columns: scaling, gaps, k and Advanced."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame

from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.mixture.gaussians import COVARIANCE_FORMS
from kmeans_core.recipe.choices import COVARIANCES
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.recipe.setting import ChoiceSetting, WholeNumber
from kmeans_core.recipe.size_limit import USUAL_LIMITS
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import (
    Choice,
    boxed,
    column,
    fold_button,
    label,
    row,
    set_quietly,
    whole_number,
)

_FOLD_TIP = "Other methods and distances, for when round clusters are wrong."


class SettingsPanel(QFrame):
    """Shows a control for each clustering setting that has a label."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        shown = {name: setting for name, setting in SETTINGS.items() if setting.label}
        self.choices = {
            n: self._choice(n, s) for n, s in shown.items() if isinstance(s, ChoiceSetting)
        }
        self.numbers = {
            name: whole_number(s.title, s.least, s.most, partial(self._set, name), s.about)
            for name, s in shown.items()
            if isinstance(s, WholeNumber)
        }
        sizes = SETTINGS["size_limit"]
        self.sizes = Choice(sizes.title, partial(self._set, "size_limit"), tip=sizes.about)
        self.k = self.numbers["k"]
        self.auto = QCheckBox("Auto")
        self.auto.setAccessibleName("Choose the number of clusters for me")
        self.auto.setToolTip(text.tip("Takes the suggested number, settled on a seeded sample."))
        self.auto.clicked.connect(self._switch_auto)
        self._labels = {name: label(setting.label) for name, setting in shown.items()}

        basic, self._advanced_form = self._form("basic"), self._form("advanced")
        self._advanced = boxed(self._advanced_form)
        self.fold = fold_button("Advanced", self._advanced, _FOLD_TIP)
        self.setLayout(column(basic, self.fold, self._advanced, spacing=4))
        shapes = self.choices["covariance"]
        self._advanced_form.setRowVisible(shapes, False)
        # List only the named covariance forms. The box shows the one in effect, so it needs no
        # entry for "default".
        shapes.offer({key: COVARIANCES[key].title for key in COVARIANCE_FORMS})
        shapes.explain({key: COVARIANCES[key].when_to_use for key in COVARIANCE_FORMS})
        document.edited.connect(self._show)
        document.result_changed.connect(self._show)

    def _form(self, place: str) -> QFormLayout:
        form = QFormLayout(horizontalSpacing=8, verticalSpacing=5)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        widest = max(title.sizeHint().width() for title in self._labels.values())
        controls: dict[str, Any] = self.choices | self.numbers | {"size_limit": self.sizes}
        for name, title in self._labels.items():
            if SETTINGS[name].place == place:
                title.setMinimumWidth(widest + 4)
                field = row((self.k, 1), self.auto, spacing=10) if name == "k" else controls[name]
                form.addRow(title, field)
        return form

    def _choice(self, name: str, setting: ChoiceSetting) -> Choice:
        box = Choice(setting.title, partial(self._set, name), setting.titles)
        box.explain(setting.tips)
        return box

    def _set(self, name: str, value: object) -> None:
        document, title = self._document, SETTINGS[name].title
        if name == "method" and value != document.recipe.method:
            recipe, baseline = document.state.baseline.with_method(document.recipe, str(value))
            document.edit(title, recipe=recipe, baseline=baseline)
        else:
            document.edit_recipe(title, **{name: value})

    def _switch_auto(self, on: bool) -> None:
        self._set("k", None if on else self.k.value())

    def _show_covariance(self) -> None:
        """Show the covariance control in place of the distance if the method is a mixture.

        Controls that have no effect on the method are disabled.
        """
        recipe, box = self._document.recipe, self.choices["covariance"]
        is_mixture = recipe.algorithm.maximizes_likelihood
        self._advanced_form.setRowVisible(box, is_mixture)
        self._advanced_form.setRowVisible(self.choices["distance"], not is_mixture)
        if is_mixture:
            box.show_key(recipe.in_effect("covariance"))
            result = self._document.result
            mixture = result.model.labeller if result else None
            box.setEnabled(has_numbers := not isinstance(mixture, Mixture) or mixture.axes.size > 0)
            about = SETTINGS["covariance"].tip(box.key)
            box.setToolTip(text.tip(about if has_numbers else "Answers have no covariance."))
        self.choices["scale"].setEnabled(not recipe.algorithm.models_answers)

    def _show(self) -> None:
        recipe, result = self._document.recipe, self._document.result
        reason = self._document.auto_reason
        for name, box in self.choices.items():
            if name == "covariance":
                continue
            box.show_key(getattr(recipe, name))
            box.setToolTip(text.tip(SETTINGS[name].tip(box.key), reason(name)))
        distance = self.choices["distance"]
        self._show_covariance()
        distance.setEnabled(recipe.algorithm.uses_distance)
        if not recipe.algorithm.uses_distance:
            distance.setToolTip(text.tip("This method finds each cluster's shape itself."))
        limits = (*USUAL_LIMITS, recipe.size_limit)
        self.sizes.offer({limit: SETTINGS["size_limit"].words(limit) for limit in limits})
        self.sizes.show_key(recipe.size_limit)
        self.sizes.setEnabled(recipe.algorithm.by_nearest_center or bool(recipe.size_limit))
        is_ceiling = recipe.algorithm.k_is_ceiling and recipe.k
        self._labels["k"].setText("At most" if is_ceiling else SETTINGS["k"].label)
        self.auto.setChecked(recipe.k is None)
        on_auto = result.fitted_k if result else self.k.value()
        for name, number in self.numbers.items():
            value = getattr(recipe, name)
            set_quietly(number, on_auto if value is None else value)
            number.setToolTip(text.tip(SETTINGS[name].about, reason(name)))
        # Name any changed advanced settings on the button that unfolds them, since a notice can
        # change them while they are hidden. A distance that Auto chose is left to the tooltip.
        named = replace(recipe, distance="plain") if reason("distance") else recipe
        unusual = named.advanced_choices
        self.fold.setText(f"Advanced: {', '.join(unusual)}" if unusual else "Advanced")
        about = f"Distance: {SETTINGS['distance'].tip(recipe.distance_in_effect)}"
        self.fold.setToolTip(text.tip(_FOLD_TIP, about * (recipe.distance_in_effect != "plain")))
