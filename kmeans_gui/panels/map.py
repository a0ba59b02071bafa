"""The Map panel: a scatter plot of all rows, recoloured live while the fit runs."""

from functools import partial

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.wording import shortened
from kmeans_core.insight.profiles.short_labels import labels_of_long_names
from kmeans_core.present.case_names import case_names
from kmeans_core.present.map_axes import AXIS_TIPS, CONTRASTS, SPECIAL_AXES, Space
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import AxisKey
from kmeans_gui.base import text
from kmeans_gui.dialogs.cluster_menu import menu_on_map
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.map.coloring import by_column
from kmeans_gui.plots.map.picture import MapPicture, map_picture
from kmeans_gui.plots.map.scatter import Scatter
from kmeans_gui.widgets.controls import Choice, column, label, row, tool_button
from kmeans_gui.widgets.panel import Panel
from kmeans_gui.widgets.rows.model import rounded_cells

_COLUMNS_IN_TOOLTIP = 8
_Keys = tuple[AxisKey, AxisKey]


class MapPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._drawn_for: tuple[object, ...] | None = None
        self._of_result: tuple[Result, Space] | None = None
        self._frame: Ints | None = None  # the running fit's latest labels
        self._offered: dict[str, str] | None = None
        self.scatter = Scatter("Map")
        self.scatter.describe_row = self._describe
        self.across = Choice("Across", partial(self._choose, "x"))
        self.up = Choice("Up", partial(self._choose, "y"))
        self.color = Choice("Colour by", partial(self._choose, "color"), tip="Colour by", width=6)
        self.select = tool_button(
            "Select rows",
            None,
            icon="select",
            tip="Drag to select rows, or hold Shift and drag.",
        )
        self.select.setCheckable(True)
        self.select.toggled.connect(partial(setattr, self.scatter.view, "selecting"))
        self.whole = whole = tool_button("Show all rows", self.scatter.fit_view, icon="fit")
        self.scatter.view.sigRangeChanged.connect(lambda: whole.setVisible(self.scatter.hides_rows))
        self.tools.setLayout(row(whole, self.select, self.scatter.menu_button(), spacing=0))
        choices = row(
            label("Across", "muted"), (self.across, 1), label(" Up", "muted"), (self.up, 1),
            label(" Colour", "muted"), (self.color, 1),
        )  # fmt: skip
        choices.setContentsMargins(6, 0, 4, 2)
        self.setLayout(column((self.scatter, 1), choices, spacing=2))
        self.scatter.menu_at = partial(menu_on_map, document, self.scatter)
        self.scatter.picked.connect(self._pick)
        document.fitter.space_changed.connect(self._draw)
        document.fitter.frame_arrived.connect(self._show_frame)
        document.focus.selection_changed.connect(
            lambda: self.scatter.show_selection(document.focus.selection)
        )

    def reset(self) -> None:
        self._drawn_for = self._frame = self._of_result = None
        self.scatter.show_axes(None)
        self._offer_columns()

    def _offer_columns(self) -> None:
        table, title = self.document.table, self.document.recipe.title
        columns = table.columns if table else ()
        names = {column.name: title(column.name) for column in columns if column.kind != "text"}
        short = labels_of_long_names(table) if table else {}
        names = {name: short.get(own, own) for name, own in names.items()}
        if names == self._offered:
            return
        self._offered = names
        for choice in (self.across, self.up):
            choice.offer(SPECIAL_AXES | names)
            choice.explain(AXIS_TIPS)
        self.color.offer({None: "Cluster"} | names)

    def show_result(self, result: Result, findings: Findings) -> None:
        self._frame = None
        self._offer_columns()
        self._draw()

    def _choose(self, part: str, key: AxisKey | None) -> None:
        # When one axis is chosen, store both, or the other might be chosen automatically again.
        if part != "color":
            self.document.change_view(x=self.across.key, y=self.up.key)
        self.document.change_view(**{part: key})
        self._draw()

    def _show_frame(self, labels: Ints) -> None:
        self._frame = labels
        if not self.is_asking("picture"):
            self._draw()

    def _draw(self) -> None:
        space, result, view = self.document.fitter.space, self.document.result, self.document.view
        if space is None or not self.isVisible():
            return
        self.color.show_key(view.color)
        color_by, frame = self.color.key, self._frame
        drawn_for, drawn = self._drawn_for, self.scatter.axes
        # Keep the last result's colours until a new fit reports its first labels.
        labels = frame if frame is not None else result.labels if result else None
        outlined = bool(result and result.recipe.algorithm.draws_ellipses and frame is None)
        if result and result.prepared is space.prepared:
            # Keep the axes that were chosen for the last result while the next one is being fitted.
            if self._of_result is None or not _same_parts(self._of_result[0], result):
                self._of_result = result, Space.of(result)
            space = self._of_result[1]

        def work(job: Job) -> tuple[_Keys, MapPicture]:
            keys = space.chosen_axes(view)
            # Reuse the axes already drawn if they are unchanged, which keeps the user's zoom.
            axes = drawn if drawn_for == _basis(space, keys) else None
            return keys, map_picture(
                axes or (space.axis(keys[0]), space.axis(keys[1])),
                np.full(space.table.n_rows, -1, np.int8) if labels is None else labels,
                None if color_by is None else by_column(space.table.column(color_by)),
                outlined=outlined,
                curved=bool(result and result.recipe.algorithm.follows_curves),
                names=result.names if result else (),
                cases=case_names(space.table),
            )

        def done(answer: tuple[_Keys, MapPicture]) -> None:
            keys, picture = answer
            self._drawn_for = _basis(space, keys)
            for choice, key in zip((self.across, self.up), keys, strict=True):
                choice.show_key(key)
                choice.setToolTip(text.tip(AXIS_TIPS.get(key, choice.currentText())))
            self.scatter.title = f"Rows by {self.color.currentText() if color_by else 'cluster'}"
            picture.draw_on(self.scatter, glide=True)

        self.ask("picture", work, done)

    def _pick(self, rows: Ints) -> None:
        self.document.focus.select(rows)
        self.document.focus.rows_requested.emit(rows, "Selected on the map")

    def _describe(self, row: int) -> str:
        result = self.document.result
        table = result.table if result else self.document.table
        if table is None:
            return ""
        lines = [f"Row {row + 1:,}"]
        if result:
            cluster = int(result.labels[row])
            lines.append(f"Cluster {cluster + 1}: {result.names[cluster]}" if cluster >= 0 else "")
            lines.append(result.prepared.notes.text(row))
        shown = [table.columns[0].name, self.across.key, self.up.key, self.color.key]
        shown += [choice.name for choice in self.document.recipe.used]
        known = {each.name for each in table.columns}
        names = [name for name in dict.fromkeys(shown) if name in known]
        for name in map(str, names[:_COLUMNS_IN_TOOLTIP]):
            own, rows = table.column(name), np.array([row])
            is_figure = own.style.computed or own.chosen_format
            cell = (rounded_cells(own, rows) if is_figure else own.texts(rows))[0]
            lines.append(f"{shortened(name, 40)}: {shortened(cell, 40)}")
        return "\n".join(filter(None, lines))


def _same_parts(one: Result, other: Result) -> bool:
    """Return whether two results differ at most by merges or numbers, which keep the map's axes."""
    splits = [
        len(each.model.part_map.divisions) if each.model.part_map else 0 for each in (one, other)
    ]
    same_fit = one.prepared is other.prepared and one.model.labeller is other.model.labeller
    return same_fit and one.table is other.table and splits[0] == splits[1]


def _basis(space: Space, keys: _Keys) -> tuple[object, ...]:
    """Return all that the points' positions depend on, to tell when the axes must be recomputed.

    The clusters matter only for the contrast axes (linear discriminants).
    """
    return space.table, space.prepared, keys, space if set(keys) & set(CONTRASTS) else None
