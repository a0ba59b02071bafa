"""Every automatic name and sentence is true of its cluster, on all the reference tables."""

import gzip
from itertools import islice

import pytest

from kmeans_core import cluster
from kmeans_core.insight.profiles.naming import descriptions
from tests.core.insight.true_words import TrueWords

ROWS = 300


def thinned(path, folder):
    """Copy the headings and about `ROWS` evenly spaced rows of a table into `folder`."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        headings, rows = [*islice(lines, 2)], [*islice(lines, 20 * ROWS)]
    (folder / "table.csv").write_bytes(b"".join(headings + rows[:: 1 + len(rows) // ROWS]))
    return folder / "table.csv"


def untrue(result):
    """Return the names and sentences that the check does not confirm."""
    found = []
    for at, said in enumerate(descriptions(result.profiles, result.k, 3)):
        words = TrueWords(result, at, result.names[at] + said.predicate)
        found += [text for text in (result.names[at], said.predicate) if not words.hold(text)]
    return found


@pytest.mark.parametrize("folder", ["real", "field", "known_groups", "published"])
def test_names_are_true_short_and_different(shared_data, tmp_path, folder):
    faults = {}
    for path in sorted((shared_data / folder).iterdir()):
        result = cluster(thinned(path, tmp_path), 4, distance="plain", scale="zscore")
        assert len(set(result.names)) == result.k
        faults[path.name] = untrue(result) + [name for name in result.names if len(name) > 90]
    assert {name: texts for name, texts in faults.items() if texts} == {}


def test_the_check_rejects_the_words_of_other_clusters(shared_data):
    result = cluster(shared_data / "real" / "penguins.csv", 3)
    said = [each.predicate for each in descriptions(result.profiles, 3, 3)]
    for at in range(3):
        words = TrueWords(result, at, "")
        assert [*map(words.hold, result.names)] == [*map(words.hold, said)]
        assert [*map(words.hold, said)] == [other == at for other in range(3)]
