"""Tests making a typing tool from the window."""

import openpyxl

from kmeans_core.present.typing_workbook import FORM_FIRST_ROW


def test_the_workbook_has_the_chosen_number_of_questions(penguins, tmp_path):
    def choose_two(dialog):
        assert "(suggested)" in dialog.count.currentText()
        penguins.pick(dialog.count, "1", wait=False)
        assert dialog.view.currentIndex().row() == 1
        assert dialog.summary.text().startswith("With 2 questions")
        dialog.accept()

    penguins.act("Typing tool", choose_two, tmp_path / "tool.xlsx")
    form = openpyxl.load_workbook(tmp_path / "tool.xlsx")["One person"]
    asked = [cell.value for cell in form["A"][FORM_FIRST_ROW - 1 :] if cell.value]
    assert len(asked) == 2
