"""The cards of other ways to group the rows, through the real window."""

import threading

import numpy as np

from kmeans_core.recipe.edits import Merge
from kmeans_gui.panels import alternatives
from tests.gui.driver import wait_until


def test_one_click_takes_a_card_and_one_undo_leaves_it(penguins):
    penguins.settle(scores=True)
    panel, before = penguins.space.alternatives, penguins.result
    shown = panel.alternatives
    assert len(shown) == 3
    for card, alternative in zip(panel.cards, shown, strict=True):
        penguins.click(card)
        assert sorted(penguins.result.sizes) == sorted(alternative.sizes)
        assert [each.isChecked() for each in panel.cards] == [each is card for each in panel.cards]
        assert panel.alternatives == shown
        penguins.act("Undo")
        assert np.array_equal(penguins.result.labels, before.labels) and not card.isChecked()


def test_a_second_click_goes_back_to_the_edited_result(penguins):
    penguins.document.edit_recipe("Merge", edits=(Merge((0, 1)),))
    penguins.settle(scores=True)
    card, before = penguins.space.alternatives.cards[0], penguins.result
    penguins.click(card)
    assert sorted(penguins.result.sizes) == sorted(card.alternative.sizes)
    penguins.click(card)
    assert np.array_equal(penguins.result.labels, before.labels)


def test_other_settings_get_other_cards(penguins):
    penguins.settle(scores=True)
    penguins.click_column("body_mass_g", tick=True)
    penguins.settle(scores=True)
    shown = penguins.space.alternatives.alternatives
    assert shown
    assert not any(each.recipe.choice("body_mass_g").used for each in shown)


def test_the_result_does_not_wait_and_nothing_moves_when_they_arrive(penguins, monkeypatch):
    penguins.settle(scores=True)
    started, go, find = threading.Event(), threading.Event(), alternatives.find_alternatives

    def held(findings, job):
        started.set()
        while not go.wait(0.01):
            job.check()
        return find(findings, job)

    def places():
        space = penguins.space
        parts = [space.map, space.alternatives, space.choose_k, space.tables]
        return [(part.mapTo(space, part.rect().topLeft()), part.size()) for part in parts]

    monkeypatch.setattr(alternatives, "find_alternatives", held)
    panel = penguins.space.alternatives
    penguins.set_k(7)
    wait_until(started.is_set)
    assert penguins.result.k == 7 and panel.note.text() == "Looking…"
    penguins.document.cancel()
    wait_until(lambda: panel.note.text() != "Looking…")
    started.clear()
    penguins.press_notice("cancelled", "Run again")
    wait_until(started.is_set)
    waiting = places()
    go.set()
    penguins.settle(scores=True)
    assert len(panel.alternatives) == 3 and places() == waiting


def test_names_stay_through_a_look_at_another_grouping(penguins):
    penguins.settle(scores=True)
    panel = penguins.space.alternatives
    shown = panel.alternatives
    penguins.document.rename(0, "Small birds")
    penguins.settle()
    assert panel.alternatives == shown
    penguins.click(panel.cards[1])
    penguins.click(panel.cards[1])
    assert penguins.result.names[0] == "Small birds" and panel.alternatives == shown
