"""The export's dialog, and the offer to open what was written."""

import pandas as pd
from PySide6.QtCore import Qt

from kmeans_gui.dialogs.export import CHOSEN, FILES, SHEETS


def test_a_list_of_one_cluster_and_one_column(penguins, opened, tmp_path):
    def choose(dialog):
        penguins.pick(dialog.rows, CHOSEN)
        assert not dialog.go.isEnabled()
        [*dialog.clusters.items.values()][1].setCheckState(0, Qt.CheckState.Checked)
        penguins.pick(dialog.columns, CHOSEN)

    penguins.act("Export", choose, out := tmp_path / "list.csv")
    written = pd.read_csv(out)
    assert [*written] == [penguins.result.table.columns[0].name, "cluster", "cluster_name"]
    assert written.cluster.tolist() == [2] * penguins.result.sizes[1]
    penguins.press_notice("done", "Open it")
    penguins.press_notice("done", "Open its folder")
    assert opened == [out.as_posix(), tmp_path.as_posix()]


def test_a_sheet_or_a_file_for_each_cluster(penguins, tmp_path):
    def split(how):
        return lambda dialog: penguins.pick(dialog.files, how)

    penguins.act("Export", split(SHEETS), tmp_path / "book")
    sheets = [*pd.read_excel(tmp_path / "book.xlsx", sheet_name=None, engine="openpyxl").values()]
    assert [len(sheet) for sheet in sheets[: penguins.result.k]] == [*penguins.result.sizes]

    penguins.act("Export", split(FILES), tmp_path / "list.csv")
    first = min(tmp_path.glob("list_*.csv"))
    assert sum(len(pd.read_csv(file)) for file in tmp_path.glob("*.csv")) == 344
    for answer in (None, "Replace them"):
        first.write_text("mine")
        penguins.act("Export", split(FILES), tmp_path / "list.csv", answer)
        assert (first.read_text() == "mine") == (answer is None)
