"""When NA among categories is a gap, and when it is a value."""

import pytest

import kmeans_core


def clustered(tmp_path, name, levels, gap="NA", **settings):
    rows = [f"{levels[n % 3]},{gap if n == 7 else n % 11 + 0.5},{n % 5 + 0.25}" for n in range(60)]
    (tmp_path / "a.csv").write_text("\n".join([f"{name},x,y", *rows]))
    result = kmeans_core.cluster(tmp_path / "a.csv", k=2, **settings)
    return set(kmeans_core.profiles(result)[name].levels)


@pytest.mark.parametrize("levels", [("female", "male"), ("YES", "NO"), ("F", "M")])
def test_the_tables_own_mark_for_a_gap_is_no_level(tmp_path, levels):
    assert "NA" not in clustered(tmp_path, "answer", [*levels, "NA"])


@pytest.mark.parametrize(
    ("name", "levels", "gap"),
    [
        ("origin", ("ZA", "BW"), "NA"),
        ("desk", ("EMEA", "APAC"), "NA"),
        ("Sales region", ("Nordics", "Gulf"), "NA"),
        ("desk", ("Nordics", "Gulf"), ""),
    ],
)
def test_north_america_and_namibia_stay(tmp_path, name, levels, gap):
    assert "NA" in clustered(tmp_path, name, [*levels, "NA"], gap)


def test_a_set_up_that_is_given_in_full_keeps_the_level(tmp_path):
    settings = {"columns": ["sex", "y"], "log": []}
    assert "NA" in clustered(tmp_path, "sex", ["female", "male", "NA"], **settings)
