"""Checks and writes the report that `cluster` or `refresh` is asked for. Only this loads Qt."""

from argparse import Namespace

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.run.findings import Findings


def check_template(options: Namespace) -> None:
    """Raise `UserError` for a template that cannot be used, before any long work starts."""
    if not (template := getattr(options, "template", None)):
        return
    if not options.report:
        raise UserError("A template needs slides to go to. Add --report FILE.pptx.")
    from kmeans_gui.base.system_libraries import why_qt_cannot_start

    if problem := why_qt_cannot_start(on_screen=False):
        raise UserError(problem)
    from kmeans_gui.report import formats

    formats.check_template(template, options.report)


def write_asked_report(options: Namespace, findings: Findings, progress: Progress) -> None:
    if not options.report:
        return
    from kmeans_gui.report.headless import write_report

    write_report(
        findings, options.report, title=options.title, sections=options.sections,
        outcome=options.outcome, table_style=options.table_style, template=options.template,
        table_rows=options.table_rows, replicate=options.replicate, progress=progress,
    )  # fmt: skip
