import pandas as pd

from kmeans_core.base.progress import SILENT
from kmeans_core.present.column_summaries import summarise_columns
from kmeans_core.recipe.recipe import ColumnChoice
from kmeans_core.tables.read import from_dataframe


def test_the_blanks_of_a_tick_box_are_an_answer_and_those_of_a_question_are_gaps():
    frame = pd.DataFrame({"box": ["Y", None, None, None] * 10, "asked": ["Y", "Y", "N", None] * 10})
    choices = [ColumnChoice(name) for name in frame]
    box, asked = summarise_columns(from_dataframe(frame), choices, SILENT).values()
    assert (box.missing, box.bars) == (0, (1, 1 / 3))
    assert (asked.missing, asked.bars) == (10, (1, 1 / 2))
