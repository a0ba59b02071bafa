"""A model whose figures for zscore were damaged is refused, and not used in part."""

import json

import pandas as pd
import pytest

import kmeans_core


@pytest.mark.parametrize(
    "damage",
    [
        lambda scales: scales.clear(),
        lambda scales: scales[0]["spreads"].pop(),
        lambda scales: scales[0]["keys"][0].clear(),
    ],
)
def test_damaged_group_scales_get_a_message(damage, tmp_path):
    source, model = tmp_path / "a.csv", tmp_path / "a.kmodel"
    pd.DataFrame({"height": range(150, 190), "sex": ["F", "M"] * 20}).to_csv(source, index=False)
    result = kmeans_core.cluster(source, 2, add={"z": "zscore(height, sex)"}, columns=["z"])
    kmeans_core.save_model(result, model)
    record = json.loads(model.read_text(encoding="utf-8"))
    damage(record["shaping"]["scales"])
    model.write_text(json.dumps(record), encoding="utf-8")
    with pytest.raises(kmeans_core.UserError, match="damaged"):
        kmeans_core.sql(model, "people")
    with pytest.raises(kmeans_core.UserError, match="damaged"):
        kmeans_core.apply(model, source, tmp_path / "out.csv")
