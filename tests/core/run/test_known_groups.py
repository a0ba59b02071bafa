import numpy as np

from tests.benchmarks.accuracy import our_labels, read_known, score


def test_auto_keeps_its_score_on_the_tables_with_known_groups(shared_data):
    """The mean adjusted Rand index is 0.60, and that of the best peer 0.49."""
    scores = {}
    for path in sorted((shared_data / "known_groups").iterdir()):
        frame, truths = read_known(path)
        scores[path.name] = round(score(truths, our_labels(frame)), 2)
    assert len(scores) == 23
    assert np.mean([*scores.values()]) >= 0.59, scores
