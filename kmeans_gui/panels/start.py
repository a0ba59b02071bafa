"""The start screen, shown with no file open: a drop target, the samples and recent files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton

from kmeans_gui.base import text
from kmeans_gui.base.assets import SAMPLES, ExampleTable
from kmeans_gui.widgets.controls import STRETCH, boxed, column, label, row, tool_button

_FORMATS = (
    "CSV, Excel, OpenDocument, Parquet, SPSS, Stata, SAS, SQLite or DuckDB. "
    "Databases are under File."
)
_WIDTH = 940


class StartScreen(QFrame):
    def __init__(
        self,
        recent: list[Path],
        browse: Callable[[], None],
        open_file: Callable[[Path], None],
    ) -> None:
        super().__init__()
        self.notices = row()  # the controller puts a notice bar here
        # With `autoDefault`, Enter presses the button.
        self.open_button = QPushButton("Open a table…", autoDefault=True)
        self.open_button.setProperty("role", "primary")
        self.open_button.clicked.connect(lambda: browse())
        words = label("Drop tables here to find their groups", "headline"), label(_FORMATS, "muted")
        drop = boxed(
            column(
                *(row(STRETCH, part, STRETCH) for part in words),
                row(STRETCH, self.open_button, STRETCH),
                margin=26,
                spacing=10,
            )
        )
        drop.setProperty("role", "drop")

        self.samples = [_tile(sample, open_file) for sample in SAMPLES]
        tiles = QGridLayout()
        tiles.setSpacing(10)
        for place, tile in enumerate(self.samples):
            tiles.addWidget(tile, *divmod(place, 3))
        self.recent = [
            tool_button(path.name, partial(open_file, path), role="link", tip=str(path))
            for path in recent[:4]
        ]
        recent_row = row(
            label("Recent" if recent else "", "heading"), *self.recent, STRETCH, spacing=10
        )
        page = boxed(
            column(
                self.notices, label("K-Means Studio", "title"), drop, recent_row,
                label("Or try a sample", "heading"), tiles, spacing=12,
            )
        )  # fmt: skip
        page.setMaximumWidth(_WIDTH)
        self.setLayout(column(STRETCH, row(STRETCH, (page, 100), STRETCH), STRETCH, margin=12))


class _Tile(QPushButton):
    def sizeHint(self) -> QSize:
        return QSize(200, 5 * self.fontMetrics().lineSpacing() + 24)


def _tile(sample: ExampleTable, open_file: Callable[[Path], None]) -> QPushButton:
    tile = _Tile(autoDefault=True)
    tile.setAccessibleName(sample.title)
    tile.setAccessibleDescription(sample.about)
    tile.setProperty("role", "tile")
    tile.setCursor(Qt.CursorShape.PointingHandCursor)
    tile.setToolTip(text.tip(sample.about, sample.credit))
    parts = (
        label(sample.title, "heading"),
        label(sample.about, wrap=True),
        STRETCH,
        label(sample.credit, "muted"),
    )
    tile.setLayout(column(*parts, margin=12, spacing=3))
    tile.clicked.connect(lambda: open_file(sample.path))
    return tile
