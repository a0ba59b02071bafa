"""A report from the command line, where there is no window and perhaps no screen."""

import sys
from pathlib import Path

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.run.findings import Findings
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Table
from kmeans_gui.base.system_libraries import why_qt_cannot_start


def report_without_window(
    source: Table, findings: Findings, path: Path, progress: Progress
) -> None:
    if problem := why_qt_cannot_start(on_screen=False):
        raise UserError(problem)

    from PySide6.QtCore import QEvent
    from PySide6.QtWidgets import QApplication

    from kmeans_gui.report.content import gather
    from kmeans_gui.report.pages import write_report
    from kmeans_gui.report.pictures import draw_pictures

    # Elsewhere there is always a screen, and the offscreen plugin finds no fonts.
    offscreen = ["-platform", "offscreen"] if sys.platform == "linux" else []
    _ = QApplication.instance() or QApplication(["kmeans-cli", *offscreen])
    content = gather(source, findings.result, findings, (), ViewState(), progress)
    pictures = draw_pictures(content)
    # No event loop will delete the figures, and left to Python's exit they can crash it.
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    write_report(content, pictures, path)
