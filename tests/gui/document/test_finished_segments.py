"""Finished segments stay, through the window. KMEANS_TEST_SEEDS sets how many random walks."""

import os
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication, QMenu

from kmeans_core.present.sentences import rows_in_words
from kmeans_core.shape.steps import Compute, Filter, Summarise
from kmeans_gui.dialogs.cluster_menu import ClusterMenu
from kmeans_gui.dialogs.new_data import NewDataDialog
from kmeans_gui.shaping.column_menu import ColumnMenu
from kmeans_gui.shaping.step_editor import StepEditor
from tests.core.store.test_lock_and_moves import COLUMNS, survey
from tests.gui.segments_driver import choose
from tests.shells import words_of

SEEDS = int(os.environ.get("KMEANS_TEST_SEEDS", "1"))
OLD_PROJECT = Path(__file__).parents[2] / "core/store/version_2/members.kmeans"
BAND = Compute("band", "if(age < 45, 'young', 'old')")


@pytest.fixture
def app(studio, tmp_path):
    survey().to_csv(tmp_path / "survey.csv", index=False)
    studio.window.hide()  # drawing and the panels' scores would take most of the time
    studio.open(tmp_path / "survey.csv")
    change(
        studio, columns=studio.document.recipe.with_columns("noise", "cycle", used=False).columns
    )
    assert [choice.name for choice in studio.result.recipe.used] == COLUMNS
    return studio


def change(studio, **changes):
    studio.document.edit_recipe("Change", **changes)
    studio.settle()


def choose_entry(studio, cluster, *titles):
    """Trigger an entry of a cluster's menu, by way of any submenu."""
    menu = top = ClusterMenu(studio.document, cluster, studio.window)
    for title in titles[:-1]:
        menu = next(each for each in menu.findChildren(QMenu) if each.title() == title)
    next(action for action in menu.actions() if action.text() == titles[-1]).trigger()
    top.deleteLater()
    studio.settle()


def segments(studio):
    """Return all that the user sees of the clusters, with each row's cluster under its id."""
    result = studio.result
    assert studio.document.editable, studio.notices
    ids = result.table.column("person_id").texts(np.arange(result.table.n_rows))
    return dict(zip(ids, result.labels.tolist(), strict=True)), result.names, result.looks


def test_naming_makes_autos_choices_the_users_own(app):
    document, before = app.document, app.result
    assert document.recipe.k is None
    document.rename(0, "Loyal")
    assert document.recipe == replace(before.recipe, k=before.k) and document.editable
    assert not app.space.settings.auto.isChecked()
    named = segments(app)
    change(app, steps=(Compute("per_visit", "spend / visits"),))
    assert app.result.recipe.used == before.recipe.used and segments(app) == named
    app.act("Undo")
    app.act("Undo")
    assert document.recipe.k is None and not app.result.given_names


def test_saving_does_so_too(studio, tmp_path):
    studio.window.hide()
    survey().drop(columns="noise").to_csv(tmp_path / "survey.csv", index=False)
    studio.open(tmp_path / "survey.csv")
    before, step = studio.result, Compute("wave", "spend * 7 - age * visits")
    change(studio, steps=(step,))
    assert studio.result.recipe.choice("wave").used
    studio.act("Undo")
    studio.act("Save", tmp_path / "work.kmeans")
    change(studio, steps=(step,))
    assert studio.result.recipe.used == before.recipe.used and studio.result.recipe.k == before.k


def test_a_project_of_the_last_release_keeps_its_labels(studio):
    studio.window.hide()
    studio.open(OLD_PROJECT)
    before, recipe = studio.result, studio.document.recipe
    change(studio, steps=(*recipe.steps, Compute("one more", "1")))
    for seed in (recipe.seed + 1, recipe.seed):
        change(studio, seed=seed)
    after = studio.result
    assert np.array_equal(after.labels, before.labels)
    assert (after.names, after.looks) == (before.names, before.looks)


def test_a_first_colour_shows_at_once(app):
    choose_entry(app, 1, "Colour", "Blue")
    assert app.result.colors[:2] == (1, 0)


def test_a_lost_name_is_named_and_comes_back(app):
    for cluster, name in enumerate(["Big", "Steady", "New", "At risk"]):
        app.document.rename(cluster, name)
    before = segments(app)
    change(app, k=2)
    assert "“At risk”" in app.notices["names-dropped"].text
    app.document.rename(0, "Most")
    change(app, k=4)
    assert app.result.looks[3] == before[2][3] and segments(app)[0] == before[0]


def test_names_are_named_when_other_import_options_lose_their_rows(app, tmp_path):
    app.document.rename(0, "Loyal")
    app.act("Save", tmp_path / "work.kmeans")
    app.controller.opening.reread(None, sample=200)
    app.settle()
    assert app.result.table.n_rows == 200 and "“Loyal”" in app.notices["names-dropped"].text


def test_one_cycle_is_fitted_and_the_other_placed(app, cli, tmp_path):
    change(app, steps=(Filter("cycle = 1"),))
    app.document.rename(1, "Steady")
    first, centers = segments(app), app.result.model.centers
    choose_entry(app, 0, "Lock the clusters")
    change(app, steps=())
    labels, names, looks = segments(app)
    assert len(labels) == 400 and first[0].items() <= labels.items() and (names, looks) == first[1:]
    assert np.array_equal(app.result.model.centers, centers)
    assert rows_in_words(app.result) == "All 400 people, locked"
    assert_command_repeats(app, cli, tmp_path)
    choose_entry(app, 0, "Unlock, and find them again")
    assert not np.array_equal(app.result.model.centers, centers)
    assert app.result.names[1] == "Steady"


def test_a_row_is_moved_from_its_menu_and_stays_in_new_data(app, tmp_path):
    app.window.show()
    app.space.show_tab("Rows")
    app.settle()
    view, other = app.space.data.view, (int(app.result.labels[0]) + 1) % 4
    view.selectRow(0)
    view.customContextMenuRequested.emit(view.visualRect(view.model().index(0, 1)).center())
    menu = view.findChild(ColumnMenu)
    choose(app, menu, "Move this row to", str(other + 1))
    app.settle()
    assert segments(app)[0]["P0"] == other
    survey(seed=1)[::-1].to_csv(tmp_path / "later.csv", index=False)
    app.act("New data", tmp_path / "later.csv")
    app.answers = ["Don't save"]
    app.window.findChild(NewDataDialog).accept()
    app.settle()
    assert app.result.source.name == "later.csv" and segments(app)[0]["P0"] == other


def assert_command_repeats(studio, cli, folder):
    studio.act("Save as", folder / "work.kmeans")
    studio.act("Copy as command")
    done = cli(*words_of(QApplication.clipboard().text())[1:], "-o", folder / "out.csv")
    assert done.status == 0, done.err
    assert np.array_equal(
        pd.read_csv(folder / "out.csv").cluster.fillna(0), studio.result.labels + 1
    )


class Analyst:
    """Works on the clusters at random, and checks what each action must have left alone."""

    def __init__(self, studio, cli, folder, seed):
        self.studio, self.cli, self.folder = studio, cli, folder
        self.document, self.random, self.count = studio.document, random.Random(seed), 0

    def step(self):
        weights = {
            self.name: 3, self.edit: 5, self.move: 2, self.idle_step: 4, self.there_and_back: 6,
            self.real_change: 2, self.lock: 1.5, self.reopen: 1, self.undo_and_redo: 1,
            self.command: 1,
        }  # fmt: skip
        action = self.random.choices([*weights], [*weights.values()])[0]
        self.count += 1
        before = segments(self.studio)
        print(self.count, action.__name__, self.document.recipe.edits, self.document.recipe.steps)
        leaves_all = action()
        self.studio.settle()
        after = segments(self.studio)
        if leaves_all:
            assert after == before
        elif action not in (self.name, self.edit):
            self.assert_lost_names_are_named(before)

    def assert_lost_names_are_named(self, before):
        said = " ".join(notice.text for notice in self.studio.notices.values())
        for name in {look.name for look in before[2]} - {"", *self.studio.result.names}:
            assert f"“{name}”" in said

    def cluster(self):
        return self.random.randrange(self.studio.result.k)

    def name(self):
        self.document.rename(self.cluster(), f"Name {self.count}")

    def edit(self):
        before = segments(self.studio)
        menu = ClusterMenu(self.document, self.cluster(), self.studio.window)
        submenus = {submenu.menuAction(): submenu for submenu in menu.findChildren(QMenu)}
        titles = ["Colour", "Move", "Split", *["Merge with", "Leave out"] * (len(before[1]) > 2)]
        action = self.random.choice([a for a in menu.actions() if a.text() in titles])
        if action.isEnabled():
            (
                self.random.choice(submenus[action].actions()) if action in submenus else action
            ).trigger()
        menu.deleteLater()
        self.studio.settle()
        self.assert_lost_names_are_named(before)

    def move(self):
        before, cluster = segments(self.studio)[0], self.cluster()
        row = self.random.randrange(len(before))
        self.document.move_rows(np.array([row]), cluster)
        self.studio.settle()
        self.studio.settle()
        assert segments(self.studio)[0] == before | {[*before][row]: cluster}

    def idle_step(self):
        steps = [*self.document.recipe.steps]
        idle = [
            BAND,
            Compute("twice", "noise * 2"),
            Compute("z", "zscore(noise)"),
            Filter("age > 0"),
        ]
        step = self.random.choice(idle)
        if step in steps:
            steps.remove(step)
        if step not in self.document.recipe.steps or self.random.random() < 0.5:
            steps.insert(self.random.randint(0, len(steps)), step)
        change(self.studio, steps=tuple(steps))
        return True

    def there_and_back(self):
        recipe, studio = self.document.recipe, self.studio
        way = self.random.choice(["setting", "setting", "column", "step"])
        if way == "column":
            name = self.random.choice(["noise", "age"])
            for _ in range(2):
                now = self.document.recipe
                change(
                    studio, columns=now.with_columns(name, used=not now.choice(name).used).columns
                )
        elif way == "step":
            editor = StepEditor(studio.window, self.document)
            editor.add(
                self.random.choice([Filter("spend < 45"), Filter("noise > 0"), Summarise("town")])
            )
            studio.settle()
            editor.remove(len(recipe.steps))
        else:
            others = {"method": "ward", "scale": "none", "k": 7, "seed": 9, "size_limit": "equal"}
            name = self.random.choice([*others])
            change(studio, **{name: others[name]})
            change(studio, **{name: getattr(recipe, name)})
        print("   ", way, studio.document.undo_stack.undoText())
        return True

    def real_change(self):
        before, is_locked = segments(self.studio), self.document.recipe.kept_from
        if self.random.random() < 0.5:
            return change(self.studio, k=self.random.randint(3, 6))
        steps, cycle = self.document.recipe.steps, Filter("cycle = 1")
        change(
            self.studio, steps=(*(s for s in steps if s != cycle), *[cycle] * (cycle not in steps))
        )
        if is_locked:
            labels, *rest = segments(self.studio)
            assert all(before[0].get(person, own) == own for person, own in labels.items())
            assert tuple(rest) == before[1:]
        return False

    def lock(self):
        was_locked = self.document.recipe.kept_from
        (self.document.unlock if was_locked else self.document.lock)()
        return not was_locked

    def reopen(self):
        self.studio.act("Save as", self.folder / "work.kmeans")
        self.studio.open(self.folder / "work.kmeans")
        return True

    def undo_and_redo(self):
        if self.document.undo_stack.canUndo():
            self.studio.act("Undo")
            self.studio.act("Redo")
        return True

    def command(self):
        assert_command_repeats(self.studio, self.cli, self.folder)
        return True


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_work_changes_only_what_it_must(app, cli, tmp_path, seed):
    analyst = Analyst(app, cli, tmp_path, seed)
    analyst.name()
    for _ in range(25):
        analyst.step()
