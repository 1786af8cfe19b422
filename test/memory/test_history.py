"""Random sequences of every change, beside a model that keeps a whole copy of each state."""

from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from random import Random

import numpy as np
import pytest

from icub_recognition.errors import Error
from icub_recognition.memory import changes, history
from icub_recognition.memory.changes import NewTake
from icub_recognition.memory.exchange import export_objects, import_objects
from icub_recognition.memory.store import Store
from icub_recognition.views import View

LABELS, CATEGORIES = ["mug", "bowl", "pen", "mug 2"], ["", "cup", "tool"]


@dataclass
class Thing:
    label: str
    category: str
    pictures: set
    forgotten: bool = False


def read(store):
    """All that a user can see of the memory, by object id."""
    return {
        known.id: Thing(
            known.label, known.category, set(map(store.view, store.view_ids(known.id))), forgotten
        )
        for forgotten in (False, True)
        for known in store.objects(forgotten) + store.backgrounds(forgotten)
    }


class Session:
    """Each operation changes `things` as it should, and returns the call that does so in the store."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.numbers = folder, Random(seed), count(1)
        self.store = Store(folder / "objects.db")
        self.things, self.past, self.future = {}, [], []
        self.takes, self.exports = {}, []

    def step(self):
        before, store = deepcopy(self.things), self.store
        operation = self.random.choice(self.CHANGES)
        call, is_allowed = operation(self)
        if not is_allowed:
            with pytest.raises(Error):
                call()
            self.things = before
        else:
            result = call()
            if "new" in self.things:
                assert result.id not in before
                self.things[result.id] = self.things.pop("new")
        self.things = {key: thing for key, thing in self.things.items() if thing.pictures}
        if self.things != before:
            self.past.append(before)
            self.future = []
        assert read(store) == self.things, operation.__name__

    def living(self):
        return {key: thing for key, thing in self.things.items() if not thing.forgotten}

    def named(self, label):
        return next((t for t in self.living().values() if label and t.label == label), None)

    def pick(self, forgotten=False):
        """Mostly an object of that kind; otherwise an id that is not one, and a thing to spoil."""
        keys = [key for key, thing in self.things.items() if thing.forgotten == forgotten]
        if keys and self.random.random() < 0.9:
            return (key := self.random.choice(keys)), self.things[key], True
        return self.random.choice([9999, 2**64 - 1]), Thing("", "", set()), False

    def some_views(self, key, thing):
        view_ids = self.store.view_ids(key) if thing.pictures else [9999]
        chosen = self.random.sample(view_ids, self.random.randint(1, len(view_ids)))
        return chosen, set(map(self.store.view, chosen)) if thing.pictures else set()

    def new_take(self):
        pixels = np.random.default_rng(number := next(self.numbers))
        images = pixels.integers(0, 256, (self.random.randint(1, 3), 8, 8, 3), np.uint8)
        label, category = self.random.choice([*LABELS, ""]), self.random.choice(CATEGORIES)
        take = NewTake(str(number), label, category, [View.of(image).pack() for image in images])
        self.takes[take.id] = set(take.views)
        return take

    def file_under(self, take, pictures):
        thing = self.named(take.label) or self.things.setdefault(
            "new", Thing(take.label, "", set())
        )
        thing.category = take.category or thing.category
        thing.pictures |= pictures

    def teach(self):
        self.file_under(take := self.new_take(), set(take.views))
        return lambda: changes.add_take(self.store, take), True

    def correct(self):
        take, (key, thing, exists) = self.new_take(), self.pick()
        view_ids, moved = self.some_views(key, thing)
        if moved == thing.pictures and take.label and not self.named(take.label):
            thing.label, thing.category = take.label, take.category
        thing.pictures -= moved
        self.file_under(take, moved | set(take.views))
        return lambda: changes.add_take(self.store, take, view_ids), exists

    def move(self):
        (key, thing, exists), (into, target, target_exists) = self.pick(), self.pick()
        view_ids, moved = self.some_views(key, thing)
        thing.pictures -= moved
        target.pictures |= moved
        return lambda: changes.move_views(self.store, view_ids, into), exists and target_exists

    def rename(self):
        (key, thing, exists), label = self.pick(), self.random.choice(LABELS)
        is_free = self.named(label) is None or self.named(label) is thing
        thing.label = label
        return lambda: changes.rename(self.store, key, label), exists and is_free

    def categorise(self):
        key, thing, exists = self.pick()
        thing.category = self.random.choice(CATEGORIES)
        return lambda: changes.set_category(self.store, key, thing.category), exists

    def merge(self):
        (key, thing, exists), (into, target, target_exists) = self.pick(), self.pick()
        target.pictures, thing.pictures = target.pictures | thing.pictures, set()
        return lambda: changes.merge(
            self.store, key, into
        ), exists and target_exists and key != into

    def forget(self):
        key, thing, exists = self.pick()
        thing.forgotten = True
        return lambda: changes.forget(self.store, key), exists

    def forget_everything(self):
        living = self.living()
        for thing in living.values():
            thing.forgotten = True
        return lambda: changes.forget_everything(self.store), bool(living)

    def restore(self):
        key, thing, exists = self.pick(forgotten=True)
        labels = [thing.label, *(f"{thing.label} {number}" for number in range(2, 99))]
        thing.label, thing.forgotten = next(one for one in labels if not self.named(one)), False
        return lambda: changes.restore(self.store, key), exists

    def delete_view(self):
        key, thing, exists = self.pick()
        view_id = self.some_views(key, thing)[0][0]
        thing.pictures -= {self.store.view(view_id)} if exists else set()
        return lambda: changes.delete_view(self.store, view_id), bool(thing.pictures)

    def delete_take(self):
        take_id = self.random.choice([*self.takes, "none"][-8:])
        pictures = self.takes.get(take_id, set())
        holders = [thing for thing in self.living().values() if thing.pictures & pictures]
        for thing in holders:
            thing.forgotten = thing.pictures <= pictures
            thing.pictures -= set() if thing.forgotten else pictures
        return lambda: changes.delete_take(self.store, take_id), bool(holders)

    CHANGES = (
        *[teach, correct, restore] * 3,
        *[move, rename, categorise, merge, forget, delete_view, delete_take] * 2,
        forget_everything,
    )

    def undo(self):
        if not self.past:
            with pytest.raises(Error, match="nothing to take back"):
                changes.undo(self.store)
            return
        changes.undo(self.store)
        self.future.append(self.things)
        self.things = self.past.pop()

    def redo(self):
        if self.future:
            changes.redo(self.store)
            self.past.append(self.things)
            self.things = self.future.pop()

    def redo_an_older_change(self):
        """It may be refused. If it is made, it can be undone like any other."""
        undone = [change.id for change in history.entries(self.store) if change.undone]
        try:
            changes.redo(self.store, self.random.choice([*undone, 9999]))
        except Error:
            return  # the caller checks that nothing has changed
        redone = read(self.store)
        assert redone != self.things
        changes.undo(self.store)
        assert read(self.store) == self.things
        changes.redo(self.store)
        self.past.append(self.things)
        self.things, self.future = redone, []

    def export(self):
        export_objects(self.store, file := self.folder / f"{next(self.numbers)}.zip")
        self.exports.append((file, [thing.pictures.copy() for thing in self.living().values()]))

    def import_(self):
        if not self.exports:
            return
        (file, exported), before = self.random.choice(self.exports), self.things
        import_objects(self.store, file)
        self.things = read(self.store)
        assert all(thing.pictures <= self.things[key].pictures for key, thing in before.items())
        assert all(t.label == self.things[k].label for k, t in before.items() if not t.forgotten)
        assert set().union(*exported) <= set().union(*(t.pictures for t in self.living().values()))
        assert import_objects(self.store, file).views == 0
        if self.things != before:
            self.past.append(before)
            self.future = []

    def purge(self):
        changes.purge(self.store)
        self.things, self.past, self.future = self.living(), [], []

    def restart(self):
        self.store.database.close()
        self.store = Store(self.folder / "objects.db")

    ACTIONS = (
        *[step] * 30,
        *[undo] * 10,
        *[redo] * 4,
        redo_an_older_change,
        export,
        import_,
        restart,
    )


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.long) for n in range(4, 60))]
)
def test_any_sequence_of_changes_undoes_and_restarts_follows_the_model(tmp_path, seed):
    session = Session(tmp_path, seed)
    for number in range(1, 401):
        action = Session.purge if number % 150 == 0 else session.random.choice(Session.ACTIONS)
        action(session)
        assert read(session.store) == session.things, action.__name__
        applied = [change for change in history.entries(session.store) if not change.undone]
        assert len(applied) == len(session.past)
        labels = [thing.label for thing in session.living().values() if thing.label]
        assert len(labels) == len(set(labels))
        pictures = [known.views for f in (False, True) for known in session.store.objects(f)]
        assert sum(pictures) == len(
            set().union(*(t.pictures for t in session.things.values() if t.label))
        )
    while session.past:
        session.undo()
        assert read(session.store) == session.things
    session.store.database.close()
