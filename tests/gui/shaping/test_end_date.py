"""The date that years count to is shown, and can be changed."""

from tests.gui.shaping_driver import Shaper


def test_years_count_to_the_column_that_is_picked(studio, tmp_path):
    rows = (f"19{50 + n}-03-01,2024-06-{1 + n:02},2027-01-{1 + n:02},{n % 7}" for n in range(28))
    (tmp_path / "ages.csv").write_text("\n".join(["DOB,Visit,Ends,x", *rows]))
    studio.open(tmp_path / "ages.csv")
    shaper = Shaper(studio)
    shaper.show()
    shaper.add("Column")
    dialog = shaper.dialog
    dialog.formula.setPlainText("years_since(DOB, latest(Visit))")
    assert dialog.since.fixed.currentText() == "the last Visit"
    assert not dialog.since.day.isVisible()
    studio.pick(dialog.since.fixed, "Ends")
    assert dialog.formula.formula == "years_since(DOB, latest(Ends))"
    dialog.reject()
