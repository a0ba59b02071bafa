"""Writes a report from the command line or Python, without a window or a screen."""

import sys
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.present.report.blocks import Pictures, Report
from kmeans_core.present.summary.table import STYLES
from kmeans_core.recipe.setting import several
from kmeans_core.run.compare.replication import Discovery
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import TableStyle, ViewState
from kmeans_core.tables.column_names import find_column
from kmeans_gui.base.system_libraries import why_qt_cannot_start
from kmeans_gui.report.formats import ReportFormat, draft, format_of, write_draft


def write_report(
    result: Result | Findings,
    path: str | PathLike[str],
    *,
    title: str = "",
    sections: Sequence[str] | None = None,
    outcome: str | None = None,
    table_style: TableStyle = "plain",
    table_rows: Sequence[str] | None = None,
    replicate: str | None = None,
    template: str | PathLike[str] | None = None,
    progress: Progress = SILENT,
) -> None:
    """Write a .pdf, .pptx, .xlsx or .html report. Call it on the main thread.

    `replicate` is "COLUMN=VALUE", or "half" for a random half.
    """
    findings = result if isinstance(result, Findings) else Findings(result)
    form = format_of(Path(path))
    if table_style not in STYLES:
        raise UserError(f'"{table_style}" is no table style. Choose from {", ".join(STYLES)}.')
    table = findings.result.table
    view = ViewState(
        outcome=outcome and find_column(table, outcome),
        table_style=table_style,
        table_columns=tuple(find_column(table, n) for n in several(table_rows or ())) or None,
        discovery=None if replicate is None else Discovery.typed(replicate),
        report_title=title,
        report_sections=None if sections is None else tuple(sections),
    )
    if problem := why_qt_cannot_start(on_screen=False):
        raise UserError(problem)
    design = None if template is None else Path(template)
    report = draft(Path(path), findings.result, findings, view, (), progress, design)
    if outcome and not any(card.outcome for card in report.cards):
        raise UserError(
            f"{view.outcome} cannot be a report's outcome: it has too many different values, or "
            "would point to a few rows. Choose another column."
        )
    if report.pictures or not form.is_deck:
        _start_qt()
    pictures = _drawn(report, form) if report.pictures else {}
    write_draft(report, pictures, Path(path), progress)


def _drawn(report: Report, form: ReportFormat) -> Pictures:
    """Return the report's pictures. The plotting code is slow to load, so it is imported here."""
    from PySide6.QtCore import QEvent
    from PySide6.QtWidgets import QApplication

    from kmeans_gui.report.pictures import draw_pictures, prepare_map

    pictures = draw_pictures(report, prepare_map(report), form.picture_size)
    # Delete the figures now. There is no event loop to do it, and deleting them at exit can crash
    # Python.
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return pictures


def _start_qt() -> None:
    from PySide6.QtWidgets import QApplication

    # Use Qt's offscreen platform on Linux only. Other systems always have a screen, and there that
    # platform finds no fonts.
    offscreen = ["-platform", "offscreen"] if sys.platform == "linux" else []
    _ = QApplication.instance() or QApplication(["kmeans-cli", *offscreen])
