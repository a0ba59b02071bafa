"""The Help window, which shows the bundled manual, and the About box."""

import re
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
)
from PySide6.QtWidgets import QTextBrowser, QWidget

from kmeans_core.base.wording import APP_NAME
from kmeans_gui.base import theme
from kmeans_gui.dialogs.dialog import Dialog
from kmeans_gui.widgets.controls import STRETCH, boxed, column, label, row, tool_button

_PICTURE_WIDTH = 820


def heading_anchor(heading: str) -> str:
    """Return the name by which a Markdown link refers to a heading, as on GitHub."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class _Pages(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.sourceChanged.connect(self._add_spacing)
        self.sourceChanged.connect(self._scroll_to_heading)

    def _scroll_to_heading(self, url: QUrl) -> None:
        """Scroll to the heading that a link names. Qt gives Markdown headings no anchors."""
        block = self.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel():
                anchor, cursor = QTextCharFormat(), QTextCursor(block)
                anchor.setAnchor(True)
                anchor.setAnchorNames([heading_anchor(block.text())])
                cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(anchor)
            block = block.next()
        self.scrollToAnchor(url.fragment())

    def _add_spacing(self) -> None:
        """Add margins and table borders, since Qt's Markdown view ignores style sheets."""
        cursor, block = QTextCursor(self.document()), self.document().begin()
        cursor.beginEditBlock()
        while block.isValid():
            cursor.setPosition(block.position())
            look = block.blockFormat()
            if table := cursor.currentTable():
                frame = table.format()
                frame.setCellPadding(4)
                frame.setBorderCollapse(True)
                frame.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                frame.setBorderBrush(QColor(theme.colors().edge))
                table.setFormat(frame)
            elif look.headingLevel():
                look.setTopMargin(20)
                look.setBottomMargin(6)
            elif not look.nonBreakableLines():
                # Space out the paragraphs and list items, but not code blocks.
                look.setBottomMargin(4 if block.textList() else 10)
                look.setLineHeight(3, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
            cursor.setBlockFormat(look)
            block = block.next()
        cursor.endEditBlock()

    def loadResource(self, kind: int, name: Any) -> Any:
        found = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value or found is None:
            return found
        picture, ratio = QImage.fromData(found), self.devicePixelRatioF()
        width = round(_PICTURE_WIDTH * ratio)
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture


class HelpWindow(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, f"{APP_NAME} manual")
        self.pages = _Pages()
        self.pages.setAccessibleName("Manual")
        self.pages.document().setDocumentMargin(18)
        tour = QUrl.fromLocalFile(str(files("kmeans_manual") / "guide" / "tour.md"))
        self.pages.setSource(tour)
        self.pages.moveCursor(QTextCursor.MoveOperation.Start)
        back = tool_button("Back", self.pages.backward, icon="back")
        home = tool_button("The tour", self.pages.home, icon="home")
        card = boxed(column(self.pages, margin=4), card=True)
        self.lay_out(
            _PICTURE_WIDTH + 100, parent.height() - 60, row(back, home, STRETCH), (card, 1)
        )


def show_about(parent: QWidget) -> None:
    dialog = Dialog(parent, f"About {APP_NAME}")
    words = (
        "Open a table, find its groups, understand them in the table's own units, and export the "
        "labelled rows. It uses no network. MIT licence; built on Qt for Python (LGPL 3)."
    )
    title = label(f"{APP_NAME} {version('kmeans-studio')}", "headline")
    dialog.lay_out(420, 160, title, label(words, wrap=True))
    dialog.open()
