import pytest

from icub_recognition.memory import changes
from icub_recognition.memory.store import Store
from support import view_of

KNOWN = "blue can\t\t2 views\nred book\tbook\t2 views\n"


@pytest.fixture
def objects(cli, memory, tmp_path):
    """Runs `objects` on a memory that has just been exported."""
    cli("objects", "export", tmp_path / "all.zip", "--memory", memory)

    def run(verb, *words):
        file = [tmp_path / "all.zip"] if verb == "import" else []
        return cli("objects", verb, *file, *words, "--memory", memory)

    return run


def teach_block(memory, label):
    with Store(memory) as store:
        changes.add_take(
            store, changes.NewTake("block", label, "", [view_of("toy block", 0).pack()])
        )


@pytest.mark.parametrize("is_purged", [False, True])
def test_import_brings_back_a_forgotten_object_and_a_deleted_view(objects, is_purged):
    objects("forget", "blue can")
    objects("delete-view", 1)
    if is_purged:
        objects("purge")
    before = objects("list")
    assert "Added 3 views" in objects("import")
    assert objects("list") == KNOWN
    objects("undo")
    assert objects("list") == before


def test_import_gives_a_renamed_object_its_lost_take(objects, memory):
    teach_block(memory, "red book")
    objects("rename", "red book", "novel")
    with Store(memory) as store:
        changes.delete_take(store, "take of red book")
    objects("purge")
    objects("import")
    assert "novel\tbook\t3 views" in objects("list")


@pytest.mark.parametrize("words", [["restore", "red book"], ["import"], ["purge", "import"]])
def test_an_object_that_comes_back_is_not_merged_with_its_namesake(objects, memory, words):
    objects("forget", "red book")
    teach_block(memory, "red book")
    if words[0] == "purge":
        objects(words.pop(0))
    assert "'red book 2'" in objects(*words)
    assert objects("list").endswith("red book\t\t1 views\nred book 2\tbook\t2 views\n")
    objects("merge", "red book 2", "red book")
    assert objects("list").endswith("red book\t\t3 views\n")
