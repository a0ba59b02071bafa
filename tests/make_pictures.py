"""Takes the manual's pictures from the real window, by doing the tour on the shipped samples.

It needs a screen of at least 1366x768, and Poppler's pdftoppm for the pages of the report.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QApplication

from kmeans_gui.base import theme
from kmeans_gui.base.assets import resource
from kmeans_gui.shell.application import set_up_process
from tests.gui.driver import Driver, wait_until
from tests.gui.segments_driver import answer, edit
from tests.gui.shaping_driver import Shaper

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
NAMES = "Lapsed", "Newcomers", "Regulars", "Trade buyers"
CAPTIONS = ("Shape the file", "Find the groups", "Say who they are", "Hand it over")
WIDTH, HEIGHT, CAPTION, GAP = 880, 495, 52, 20  # of each quarter of the README's picture


def keep(image, name):
    """With 256 colours, which takes a quarter of the room."""
    path = FOLDER / f"{name}.png"
    image.save(str(path))
    picture = Image.open(path).convert("RGB")
    palette = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
    palette.save(path, optimize=True)
    return image


def grab(studio):
    studio.settle(scores=True)
    at_rest = time.monotonic() + 0.5  # the centres glide
    wait_until(lambda: time.monotonic() > at_rest)
    return studio.window.grab().toImage()


def first_pages(pdf):
    """Side by side, on the window's background."""
    command = ["pdftoppm", "-png", "-l", "2", "-scale-to", "900", pdf, pdf.with_name("page")]
    subprocess.run(command, check=True)
    sheet = QImage(1366, 768, QImage.Format.Format_RGB32)
    sheet.fill(QColor(theme.LIGHT.window))
    with QPainter(sheet) as painter:
        for place, page in enumerate(sorted(pdf.parent.glob("page*.png"))):
            painter.drawImage(32 + 666 * place, 28, QImage(str(page)))
    return sheet


def whole_job(stages):
    across, down = WIDTH + GAP, HEIGHT + CAPTION
    sheet = QImage(2 * across + GAP, 2 * down + GAP, QImage.Format.Format_RGB32)
    sheet.fill(QColor("white"))
    with QPainter(sheet) as painter:
        font = painter.font()
        font.setPixelSize(26)
        font.setBold(True)
        painter.setFont(font)
        for place, (caption, stage) in enumerate(zip(CAPTIONS, stages, strict=True)):
            box = QRect(GAP + place % 2 * across, CAPTION + place // 2 * down, WIDTH, HEIGHT)
            smooth = Qt.TransformationMode.SmoothTransformation
            painter.drawImage(box.topLeft(), stage.scaledToWidth(WIDTH, smooth))
            painter.setPen(QColor(theme.LIGHT.edge))
            painter.drawRect(box)
            painter.setPen(QColor(theme.LIGHT.text))
            painter.drawText(box.left(), box.top() - 12, f"{place + 1}. {caption}")
    return sheet


def orders_to_a_report(studio, scratch):
    shaper, space = Shaper(studio), studio.space
    studio.open(resource("samples/orders_synthetic.csv"))
    shaper.show("Data")
    shaper.notice("repeating-id", "One row per CustomerID")
    shaper.show("Explore")
    assert studio.result.k == len(NAMES), "Auto finds other clusters now, which need other names"
    for number, name in enumerate(NAMES, 1):
        edit(studio, number, "Rename")
        answer(studio, name)
    studio.pick(space.map.across, "Days since last")
    studio.pick(space.map.up, "Spend")
    space.columns.list.setFocus()
    explore = keep(grab(studio), "explore")
    shaper.show("Data")
    data = keep(grab(studio), "data")
    shaper.show("Summary")
    summary = keep(grab(studio), "summary")
    studio.act("Report", lambda dialog: dialog.title.setText("Our customers"), scratch / "r.pdf")
    keep(whole_job([data, explore, summary, first_pages(scratch / "r.pdf")]), "job")


def donors_in_the_dark(studio):
    studio.act("Dark")
    studio.open(resource("samples/donors_synthetic.csv"))
    studio.tab(studio.space.views, "Explain")
    keep(grab(studio), "explain")


def main(scratch):
    set_up_process(QApplication([]))
    for job in (lambda studio: orders_to_a_report(studio, scratch), donors_in_the_dark):
        studio = Driver()
        job(studio)
        studio.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
        main(Path(folder))
