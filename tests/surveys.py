"""Generates questionnaires with known answers."""

import numpy as np
import pandas as pd

WORDS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
BOOKS = ["Novels", "Plays", "Poetry", "Radio plays", "Maps, charts", "Comics"]


def ticked_answers(separator=", ", n_rows=300):
    """Return readers of two kinds, in turns, with all that each ticked in one cell."""
    random = np.random.default_rng(0)
    likes = (np.arange(n_rows)[:, None] % 2 == 0) == (np.arange(len(BOOKS)) < 3)
    ticks = random.random(likes.shape) < np.where(likes, 0.85, 0.08)
    cells = [separator.join(np.array(BOOKS)[row]) for row in ticks]
    return pd.DataFrame({"Reads": cells, "Age": random.integers(18, 80, n_rows)})


def scale_items(n_rows):
    """Return four ratings from 1 to 5 of one trait. q2 is reversed."""
    random = np.random.default_rng(1)
    trait = random.normal(size=(n_rows, 1)) * [1, -1, 1, 1]
    answers = np.clip(np.rint(3 + trait + random.normal(0, 0.5, trait.shape)), 1, 5)
    return pd.DataFrame(answers.astype(int), columns=["q1", "q2", "q3", "q4"])
