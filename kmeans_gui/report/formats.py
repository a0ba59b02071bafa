"""Lists the report formats, and runs the three stages of writing a report.

`draft` runs on a worker, `draw_pictures` on the GUI thread, and `write_draft` on a worker again.
Each writer is imported only when it is used, so that the window starts without their libraries.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kmeans_core.base.atomic import atomic_write
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names
from kmeans_core.present.report.blocks import Pictures, Report
from kmeans_core.present.report.content import ALL_PARTS, PARTS, describe
from kmeans_core.present.report.deck.content import MAIN_PARTS, describe_deck
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.overwriting import protect_sources
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.write import WouldOverwriteSource


@dataclass(frozen=True)
class ReportFormat:
    title: str
    suffix: str
    write: Callable[[Report, Pictures], bytes]
    # The size of pictures in pixels; None for a format that takes no pictures.
    picture_size: tuple[int, int] | None
    lacks: tuple[str, ...] = ()  # the keys in `PARTS` of the sections that the format cannot hold
    table_lines: int | None = None  # the most lines in the profile table; None for no limit
    # Whether the format is a slide deck, with main slides, an optional appendix and a template.
    is_deck: bool = False

    @property
    def usual_parts(self) -> Collection[str]:
        """Return the keys of the sections that are written unless the user chooses."""
        return MAIN_PARTS if self.is_deck else PARTS


def _pdf(report: Report, pictures: Pictures) -> bytes:
    from kmeans_gui.report.pdf.document import pdf_of

    return pdf_of(report, pictures)


def _slides(report: Report, pictures: Pictures) -> bytes:
    from kmeans_gui.report.slides.sections import slides_of

    return slides_of(report, pictures)


def _workbook(report: Report, _: Pictures) -> bytes:
    from kmeans_gui.report.workbook import workbook_of

    return workbook_of(report)


def _web_page(report: Report, pictures: Pictures) -> bytes:
    from kmeans_gui.report.web_page import web_page_of

    return web_page_of(report, pictures)


REPORT_FORMATS = (
    ReportFormat("PDF", ".pdf", _pdf, (800, 380)),
    ReportFormat("PowerPoint slides", ".pptx", _slides, (920, 370), table_lines=45, is_deck=True),
    ReportFormat(
        "Excel workbook",
        ".xlsx",
        _workbook,
        None,
        ("curves", "answers", "changes", "map", "dendrogram", "tree", "scores", "comparison"),
    ),
    ReportFormat("Web page", ".html", _web_page, (860, 420)),
)


def format_of(path: Path) -> ReportFormat:
    """Return the report format for a file's suffix, or raise `UserError`."""
    for form in REPORT_FORMATS:
        if path.suffix.lower() == form.suffix:
            return form
    endings = join_names([form.suffix for form in REPORT_FORMATS], len(REPORT_FORMATS), "or")
    raise UserError(f"{path.name} cannot be a report. Give a name that ends in {endings}.")


def check_template(template: Path, path: Path | None = None) -> None:
    """Raise `UserError` unless slides can be made in `template`, and written to any `path`."""
    from kmeans_gui.report.slides.layouts import design_of

    if path and not format_of(path).is_deck:
        raise UserError(f"A template is for slides, so {path.name} must end in .pptx.")
    design_of(template)
    if path and path.exists() and path.samefile(template):
        raise UserError(f"The slides would replace their template, {path.name}. Use another name.")


def draft(
    path: Path, result: Result, findings: Findings, view: ViewState,
    pinned: Sequence[Result], progress: Progress, template: Path | None = None,
) -> Report:  # fmt: skip
    """Return a report's content, with the title, outcome, table and axes chosen in the window."""
    form = format_of(path)
    if template:
        check_template(template, path)
    try:
        protect_sources(result, path)
    # Never offer to replace a source file with a report, which holds none of its rows.
    except WouldOverwriteSource:
        raise UserError(
            f"{path.name} is a file that the table came from. Choose another name."
        ) from None
    wanted = form.usual_parts if view.report_sections is None else view.report_sections
    if ALL_PARTS in wanted:
        wanted = PARTS
    parts = [key for key in wanted if key not in form.lacks]
    shown = Disclosure(result, findings, view, progress, form.table_lines)
    if form.is_deck:
        return replace(describe_deck(shown, view.report_title, parts, pinned), template=template)
    return describe(shown, view.report_title, parts, pinned)


def write_draft(report: Report, pictures: Pictures, path: Path, progress: Progress) -> None:
    """Encode the report, and replace `path` with it once it is complete."""
    data = format_of(path).write(report, pictures)
    progress.check()
    with atomic_write(path) as temporary:
        temporary.write_bytes(data)
