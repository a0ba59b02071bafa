"""Formats, the word for the rows and territories are set in the window, and show in its views."""

import numpy as np
import pandas as pd
import pytest

from tests.gui.shaping_driver import Shaper


@pytest.fixture
def shops(studio, tmp_path):
    rng = np.random.default_rng(0)
    places = {"Lat": rng.uniform(66, 70, 150), "Lon": rng.uniform(15, 27, 150)}
    figures = {"Sales": rng.gamma(9, 300, 150).round(), "Web share": rng.random(150)}
    pd.DataFrame(places | figures).round(3).to_csv(tmp_path / "shops.csv", index=False)
    studio.open(tmp_path / "shops.csv")
    studio.set_k(3)
    return studio


def test_a_format_and_a_word_show_in_the_centres_and_change_no_cluster(shops):
    shaper, labels = Shaper(shops), shops.result.labels
    assert shops.cells()["Web share"][-1].endswith("%")
    shaper.column_menu(["Sales"], "Format", "Money…")
    shaper.dialog.field.setText("kroner")
    shaper.ok()
    assert "is no format for Sales" in shaper.dialog.problem.text()
    shaper.dialog.field.setText("nok")
    shaper.ok()
    shaper.column_menu(["Web share"], "Format", "Plain number")
    shops.act("What the rows are")
    shaper.dialog.field.setText("shops")
    shaper.ok()
    cells, mean = shops.cells(), shops.result.table.column("Sales").numbers.mean()
    assert (cells["Sales"][-1], cells["Shops"][-1]) == (f"NOK {mean:,.0f}", "150 (100%)")
    assert cells["Web share"][-1].startswith("0.")
    assert np.array_equal(shops.result.labels, labels)


def test_territories_show_their_totals_on_a_map_with_true_proportions(shops):
    Shaper(shops).column_menu(["Sales"], "Make territories with equal totals")
    totals = [float(cell.replace(",", "")) for cell in shops.cells()["Total of Sales"]]
    assert totals[:-1] == pytest.approx([totals[-1] / 3] * 3, rel=0.01)
    scatter = shops.space.map.scatter
    assert [axis.title for axis in scatter.axes] == ["Lon", "Lat"]
    latitudes, longitudes = (shops.result.table.column(name).numbers for name in ("Lat", "Lon"))
    across, up = (
        np.ptp(places) / size
        for places, size in zip(scatter.places, scatter.view.viewPixelSize(), strict=True)
    )
    on_ground = np.ptp(longitudes) * np.cos(np.radians(68)) / np.ptp(latitudes)
    assert across / up == pytest.approx(on_ground, rel=0.02)
    assert np.corrcoef(latitudes, scatter.places[1])[0, 1] > 0.99 and not scatter.view.yInverted()
