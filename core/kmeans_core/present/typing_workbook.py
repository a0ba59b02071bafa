"""Writes a typing tool: a workbook that assigns one person, or a pasted list, to the segments."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from kmeans_core.base.atomic import atomic_write
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.present.typing_tool import hit_rate_grid, method_in_words, version_in_words
from kmeans_core.store.overwriting import protect_sources
from kmeans_core.store.typing_tool.formulas import LOOKUP_SHEET
from kmeans_core.store.typing_tool.questions import Question, questions_of
from kmeans_core.store.typing_tool.scoring import scoring_formulas
from kmeans_core.store.typing_tool.short_forms import Version
from kmeans_core.store.typing_tool.versions import MOST_CHARACTERS, Versions

# The sheet rows of the form's first question and of the list's headings, counted from 1.
FORM_FIRST_ROW, LIST_HEADING_ROW = 8, 4
# The possible numbers of rows on the list sheet. It gets the largest that the size of its formulas
# allows.
_LIST_ROWS = 1_000, 500, 200, 100
_SPARE_COLUMNS = 500  # the most columns that a pasted list may have besides the questions
_ROW = "\0"  # the placeholder for the row's number in the list sheet's formulas
_INK, _MUTED, _LINE, _INPUT, _RESULT = "#1F2A37", "#5B6675", "#D0D5DD", "#FFFBE6", "#E8F0FB"
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "about": {"font_color": _MUTED, "text_wrap": True, "valign": "top"},
    "heading": {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"},
    "text": {"text_wrap": True, "bottom": 1, "bottom_color": _LINE},
    "hint": {"font_color": _MUTED, "indent": 1},
    "input": {"bg_color": _INPUT, "border": 1, "border_color": _LINE, "align": "left"},
    "result": {"bg_color": _RESULT, "align": "left", "bottom": 1, "bottom_color": "#FFFFFF"},
}


def write_typing_tool(
    versions: Versions, version: Version, path: Path, progress: Progress = SILENT,
    *, list_rows: int | None = None,
) -> None:  # fmt: skip
    """Write the segment-assigning workbook, with formulas for a list of `list_rows` people."""
    if path.suffix.lower() != ".xlsx":
        raise UserError(f"A typing tool is a workbook. End its name in .xlsx, unlike {path.name}.")
    protect_sources(versions.result, path)
    with atomic_write(path) as temporary:
        writer = _Writer(Workbook(temporary, {"in_memory": True}), versions, version)
        writer.form()
        writer.list(list_rows, progress)
        writer.hit_rates()
        writer.lookups()
        writer.book.close()
        progress.check()


class _Writer:
    """Writes the sheets. Users' text goes through `write_string`, so it is never a formula."""

    def __init__(self, book: Workbook, versions: Versions, version: Version) -> None:
        self.book, self._versions, self._version = book, versions, version
        self._questions = questions_of(versions.result, version.saved)
        self._scoring = scoring_formulas(version.saved, self._questions)
        self._stages = stages = self._scoring.stages
        self._choices = {
            question.name: stages.add_lookup([(choice,) for choice in question.choices])[0]
            for question in self._questions
            if question.choices
        }

    def form(self) -> None:
        """Write the sheet that assigns one person, with its working cells in a hidden column."""
        sheet, scoring = self._sheet("One person", "Which segment?"), self._scoring
        first, last = FORM_FIRST_ROW, FORM_FIRST_ROW + len(self._questions) - 1
        fields = [f"B{row}" for row in range(first, last + 1)]
        fields += [f"E{row}" for row in range(1, len(self._stages.cells) + 1)]
        for column, width in enumerate((52, 34, 36)):
            sheet.set_column(column, column, width)
        sheet.set_column(4, 4, options={"hidden": True})
        self._paragraph(sheet, 1, 2, version_in_words(self._versions, self._version), 32)
        is_empty = f"COUNTA(B{first}:B{last})=0"
        shown = f'IF({scoring.segment}="","",{scoring.segment}&"  "&{scoring.name})'
        lines = (
            ("Segment", '""', shown, self._look("result", bold=True, font_size=14, text_wrap=True)),
            (
                "Note",
                '"Fill in the yellow cells."',
                scoring.note,
                self._look("result", text_wrap=True),
            ),
        )
        for row, (label, at_first, formula, look) in enumerate(lines, 3):
            sheet.set_row(row, 38 if row == 3 else 32)
            sheet.write_string(row, 0, label, self._look("result", bold=True))
            sheet.merge_range(row, 1, row, 2, "", look)
            _formula(sheet, row, 1, f"IF({is_empty},{at_first},{formula.format(*fields)})", look)
        sheet.write_row(first - 2, 0, ("Question", "Answer", ""), self._look("heading"))
        for row, question in enumerate(self._questions, first - 1):
            sheet.set_row(row, 6 + 15 * (1 + len(question.wording) // 54))
            sheet.write_string(row, 0, question.wording, self._look("text"))
            sheet.write_blank(row, 1, None, self._look("input", num_format=question.cell_format))
            sheet.write_string(row, 2, question.hint, self._look("hint"))
            self._offer_choices(sheet, question, row, row, 1)
        for row, formula in enumerate(self._stages.cells):
            _formula(sheet, row, 4, formula.format(*fields))
        sheet.freeze_panes(5, 0)
        sheet.set_selection(first - 1, 1, first - 1, 1)
        sheet.print_area(0, 0, last - 1, 2)

    def list(self, n_rows: int | None, progress: Progress) -> None:
        """Write the sheet for a pasted list, whose columns are found by their headings.

        The hidden working cells lie left of the answers, so that no paste can overwrite them.
        """
        sheet, scoring, cells = (
            self._sheet("List", "Assign a list"),
            self._scoring,
            self._stages.cells,
        )
        budget, top = MOST_CHARACTERS * _LIST_ROWS[-1], LIST_HEADING_ROW
        n_rows = n_rows or next(
            (n for n in _LIST_ROWS if n * scoring.size <= budget), _LIST_ROWS[-1]
        )
        questions, start = self._questions, 3 + len(cells)
        left, right = map(xl_col_to_name, (start, start + len(questions) + _SPARE_COLUMNS))
        answers, headings = f"${left}{_ROW}:${right}{_ROW}", f"${left}${top}:${right}${top}"
        # The first row of the hidden columns holds each question's place among the headings, and
        # the second a complaint about the first heading that is missing or repeated.
        places = [f"${xl_col_to_name(3 + at)}$1" for at in range(len(questions))]
        for at, question in enumerate(questions):
            same = f"(LOWER(TRIM({headings}))=LOWER(TRIM({self._stages.text_cell(question.name)})))"
            place = f"SUMPRODUCT({same}*(COLUMN({headings})-COLUMN(${left}${top})+1))"
            _formula(sheet, 0, 3 + at, f"IF(SUMPRODUCT(--{same})=1,{place},NA())")
            fault = self._stages.text_cell(f"No segment: one column must be headed {question.name}")
            later = f"{xl_col_to_name(4 + at)}2" if at + 1 < len(questions) else '""'
            _formula(sheet, 1, 3 + at, f"IF(ISNA({places[at]}),{fault},{later})")
        fields = [f"INDEX({answers},{place})" for place in places]
        fields += [f"{xl_col_to_name(3 + at)}{_ROW}" for at in range(len(cells))]
        shown = (scoring.segment, '""'), (scoring.name, '""'), (scoring.note, "$D$2")
        results = [
            f'IF(COUNTA({answers})=0,"",IF($D$2<>"",{on_fault},{formula.format(*fields)}))'
            for formula, on_fault in shown
        ]
        formulas = [*results, *(cell.format(*fields) for cell in cells)]
        result_look = self._look("result")
        for row in range(top, top + n_rows):
            progress.report("Writing the typing tool", (row - top) / n_rows)
            for column, formula in enumerate(formulas):
                look = result_look if column < len(results) else None
                _formula(sheet, row, column, formula.replace(_ROW, str(row + 1)), look)
        longest_name = max(map(len, self._version.saved.model.names))
        for column, width in enumerate((9, min(44, max(24, longest_name)), 36)):
            sheet.set_column(column, column, width)
        sheet.set_column(3, start - 1, options={"hidden": True})
        how = (
            f"Type under the headings, or paste a table with its own headings over them, from cell "
            f"{left}{top}. "
            f"Its columns may be in any order. For more than {n_rows:,} people, first copy the "
            "whole last row down."
        )
        self._paragraph(sheet, 1, 2, how, 48)
        heading = self._look("heading")
        sheet.set_row(top - 1, 15 * min(6, 1 + max(len(q.name) for q in questions) // 20) + 4)
        sheet.write_row(top - 1, 0, ("Segment", "Name", "Note"), heading)
        is_free = all(question.name.lower() != "id" for question in questions)
        id_column = Question("Id" if is_free else "", "", "")
        for column, question in enumerate([id_column, *questions], start):
            look = self._look("input", num_format=question.cell_format)
            sheet.set_column(column, column, min(24, max(12, len(question.name) + 2)), look)
            for row in range(top - 1):
                sheet.write_blank(row, column, None, self._look("about"))
            sheet.write_string(top - 1, column, question.name, heading)
            self._offer_choices(sheet, question, top, top + n_rows - 1, column)
        sheet.freeze_panes(top, 3)
        sheet.set_landscape()

    def hit_rates(self) -> None:
        """Write the hit rate for each number of questions, and how the tool works."""
        versions, sheet = self._versions, self._sheet("Hit rates", "How well it works")
        grid = hit_rate_grid(versions)
        width = len(grid.headings)
        sheet.set_column(0, 0, 52)
        sheet.set_column(1, width, 20)
        self._paragraph(sheet, 1, width, method_in_words(versions), 48)
        sheet.set_row(3, 4 + 15 * (1 + max(len(each.plain) for each in grid.headings) // 16))
        sheet.write_string(
            3, 0, "Questions (this workbook's line is shaded)", self._look("heading")
        )
        for column, heading in enumerate(grid.headings, 1):
            sheet.write_string(3, column, heading.plain, self._look("heading", align="right"))
        for row, (line, version) in enumerate(zip(grid.rows, versions.all, strict=True), 4):
            own = {"bg_color": _RESULT, "bold": True} if version is self._version else {}
            sheet.write_string(row, 0, line.label, self._look("text", **own))
            for column, rate in enumerate((version.hit_rate, *version.segment_hit_rates), 1):
                # Leave the cell empty for a segment without tested rows, whose hit rate is NaN.
                if rate >= 0:
                    sheet.write_number(
                        row, column, rate, self._look("text", num_format="0%", **own)
                    )
        for row, words in enumerate(self._rules(), len(grid.rows) + 5):
            self._paragraph(
                sheet, row, width, words, 2 + 15 * (1 + len(words) // (48 + 15 * width))
            )

    def lookups(self) -> None:
        """Write the hidden sheet of answers, names and notes."""
        sheet = self.book.add_worksheet(LOOKUP_SHEET)
        for row, values in enumerate(self._stages.lookups):
            for column, value in enumerate(values):
                if isinstance(value, str):
                    sheet.write_string(row, column, value)
                elif value is not None:
                    sheet.write_number(row, column, value)
        sheet.hide()

    def _rules(self) -> Sequence[str]:
        """Return the sentences on blanks, and on the steps that the workbook does not repeat."""
        rules = [
            "A blank or unknown answer is treated as it was when the segments were found."
            if self._version.is_full_model
            else "A blank counts as the median or the commonest answer. Someone who answers fewer "
            "than half of the questions gets no segment, which counts as a miss above."
        ]
        if steps := self._version.saved.shaping.steps:
            rules.append("Answers must be given as they are after these steps:")
            rules += [step.description() for step in steps]
        return rules

    def _sheet(self, name: str, title: str) -> Any:
        sheet = self.book.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        sheet.set_row(0, 28)
        sheet.write_string(0, 0, title, self._look("title"))
        return sheet

    def _paragraph(self, sheet: Any, row: int, last_column: int, words: str, height: int) -> None:
        sheet.set_row(row, height)
        sheet.merge_range(row, 0, row, last_column, "", self._look("about"))
        sheet.write_string(row, 0, words, self._look("about"))

    def _offer_choices(
        self, sheet: Any, question: Question, top: int, end: int, column: int
    ) -> None:
        if choices := self._choices.get(question.name):
            rule = {"validate": "list", "source": f"={choices}", "error_type": "warning"}
            rule["error_message"] = "This is not one of the listed answers."
            sheet.data_validation(top, column, end, column, rule)

    def _look(self, name: str, **more: Any) -> Any:
        return self.book.add_format({"font_color": _INK, "valign": "vcenter"} | _LOOKS[name] | more)


def _formula(sheet: Any, row: int, column: int, formula: str, look: Any = None) -> None:
    # An empty stored result makes LibreOffice calculate the cell on opening, as Excel always does.
    sheet.write_formula(row, column, formula, look, "")
