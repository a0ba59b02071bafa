"""Takes the manual's pictures from the real window. It needs a screen of at least 1366x768."""

import os
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from kmeans_gui.base.assets import resource
from kmeans_gui.shell.application import set_up_process
from tests.gui.driver import Driver, wait_until

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"


def main():
    application = QApplication([])
    set_up_process(application)
    studio = Driver()

    def shoot(name):
        studio.settle(scores=True)
        at_rest = time.monotonic() + 0.5  # the centres glide
        wait_until(lambda: time.monotonic() > at_rest)
        studio.window.grab().save(str(FOLDER / f"{name}.png"), quality=0)

    studio.open(resource("samples/donors_synthetic.csv"))
    space = studio.space
    studio.click_column("average_gift")
    studio.pick(space.map.across, "average_gift")
    studio.pick(space.map.up, "age")
    shoot("map")
    for view in ("Explain", "Compare"):
        studio.tab(space.views, view)
        shoot(view.lower())
    studio.act("Summary page")
    summary = studio.controller.pages.by_title["Summary"]
    studio.pick(summary.outcome, "renewed")
    shoot("summary")
    studio.act("Explore page")
    studio.act("Dark")
    studio.tab(space.views, "Steps")
    for _ in range(6):
        studio.click(space.steps.step)
    shoot("steps")
    studio.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(XDG_CONFIG_HOME=settings, XDG_DATA_HOME=settings)
        main()
