"""No input, part of a task or board, or user's file is written over; and a kill leaves the old state or the new."""

import json
import shutil
from hashlib import sha256
from itertools import count
from pathlib import Path

import msgspec
import pytest
from support import is_any_call, survives, tree, write

from evalkit.errors import FileError, UsageError
from evalkit.files.outputs import MANIFEST, check_folder, check_output, output_folder, write_output, written_files
from evalkit.files.source import noting_inputs, read_source
from evalkit.files.stored import format_of, migrations, read_stored
from evalkit.files.swap import PENDING, recover


def fill(folder, files, owner="site", **options):
    with output_folder(folder, owner, **options) as draft:
        for name, content in files.items():
            write(draft / name, content)


def visible(folder):
    return {name: data.decode() for name, data in tree(folder).items() if not name.startswith(".evalkit")}


def test_the_kits_file_is_replaced_until_the_user_edits_it(fresh_home):
    write_output("out.txt", "one")
    write_output("out.txt", "two")
    write("out.txt", "two, and my note")
    for attempt in (lambda: check_output("out.txt"), lambda: write_output("out.txt", "three")):
        with pytest.raises(FileError, match="would be lost"):
            attempt()
    assert Path("out.txt").read_text() == "two, and my note"


def test_where_nothing_is_lost_the_file_is_written(fresh_home):
    write_output(write("empty", ""), "new")
    write_output(write("same", "same"), "same")
    write("run.jsonl.meta.json", json.dumps({"format": 1, "sha256": sha256(b"old").hexdigest(), "tasks": {}}))
    write_output(write("run.jsonl", "old"), "new")
    write_output("run.jsonl.meta.json", "{}")
    assert Path("empty").read_text() == Path("run.jsonl").read_text() == "new"


def test_a_command_runs_again_where_the_cache_cannot_be_written(monkeypatch):
    monkeypatch.setenv("EVALKIT_HOME", str(write("a-file", "").resolve() / "home"))
    write_output("out.txt", "one")
    write_output("out.txt", "two")
    assert Path("out.txt").read_text() == "two"


@pytest.mark.parametrize("spelling", ["data/in.txt", "data/../data/in.txt", "soft", "hard", "linked/in.txt"])
def test_an_input_is_known_under_any_name(spelling):
    write_output("data/in.txt", "input")
    Path("soft").symlink_to("data/in.txt")
    Path("hard").hardlink_to("data/in.txt")
    Path("linked").symlink_to("data")
    with pytest.raises(UsageError, match="also an input"):
        check_output(spelling, ["data/in.txt"])
    with noting_inputs(), pytest.raises(UsageError, match="also an input"):
        write_output(spelling, read_source("data/in.txt").data + b"!")


@pytest.mark.parametrize("part", ["task/splits/test.jsonl", "board/runs/a/run.jsonl", "site/index.html"])
def test_a_part_is_safe_though_the_kit_has_exported_the_same_bytes(part):
    write_output("export", "gold")
    write("task/tasks.toml", "")
    write("board/board.toml", "")
    fill("site", {"index.html": "gold"})
    Path("link").symlink_to(write(part, "gold"))
    for path in (part, "link"):
        with pytest.raises(FileError, match="is part of the"):
            write_output(path, "other")


def test_a_rebuild_touches_only_the_kits_files():
    fill("site", {"a": "1", "old/b": "1", "mixed/c": "1", "edited": "1"})
    write("site/mixed/mine", "mine")
    write("site/edited", "mine")
    fill("site", {"a": "2", "new/d": "2"})
    assert visible("site") == {"a": "2", "new/d": "2", "mixed/mine": "mine", "edited": "mine"}
    assert not Path("site/old").exists() and written_files("site") == ["a", "new/d"]
    fill("fresh", {"new/d": "2", "a": "2"})
    assert tree("fresh")[MANIFEST] == tree("site")[MANIFEST]


@pytest.mark.parametrize("name", ["mine", "edited", "mine/under", "folder", "link/a"])
def test_a_clash_changes_nothing(name):
    fill("site", {"a": "1", "edited": "1"})
    for own in ("site/mine", "site/edited", "site/folder/mine", "elsewhere/mine"):
        write(own, "mine")
    Path("site/link").symlink_to("../elsewhere")
    before = tree(".")
    with pytest.raises(FileError):
        fill("site", {"a": "2", name: "2"})
    assert tree(".") == before


def test_editable_kept_and_shared():
    write("paper/draft.tex", "mine")
    with pytest.raises(FileError, match="holds other things"):
        check_folder("paper", "sweep")
    fill("paper", {"a": "1", "b": "1"}, "sweep", shared=True)
    write("paper/a", "edited")
    fill("paper", {"a": "edited, and more"}, "sweep", editable=["a"], keep=True)
    assert visible("paper") == {"draft.tex": "mine", "a": "edited, and more", "b": "1"}


def test_another_owners_folder_and_an_input_are_refused():
    fill("release", {"data/a": "1"}, "release of one")
    with pytest.raises(FileError, match="release of one"):
        fill("release", {"b": "2"}, "release of two", shared=True)
    with pytest.raises(UsageError, match="also an input"):
        fill("release", {"b": "2"}, "release of one", inputs=["release/data"])


@pytest.mark.parametrize("listing", [MANIFEST, f"{PENDING}/.evalkit-removals.json"])
def test_a_list_in_a_folder_reaches_nothing_outside_it(listing):
    write("mine", "mine")
    fill("site", {"a": "1"})
    manifest = {"format": 1, "owner": "site", "files": {"a": "", "../mine": ""}}
    write(f"site/{listing}", json.dumps(manifest if listing == MANIFEST else ["../mine"]))
    with pytest.raises(FileError, match="leads out"):
        fill("site", {"a": "2"})
    assert Path("mine").exists()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("old", [{}, {"a": "1", "gone/b": "1", "z": "1"}])
def test_a_kill_at_every_step_leaves_the_old_state_or_the_new(old):
    new = {"a": "2", "made/c": "2", "z": "2"}
    own = {"mine": "mine"} if old else {}
    seen = []
    for step in count():
        shutil.rmtree("out", ignore_errors=True)
        if old:
            fill("out/site", old)
            write("out/site/mine", "mine")
        if survives(step, lambda: fill("out/site", new), is_any_call):
            break
        recover("out/site")
        seen.append(visible("out/site"))
        assert seen[-1] in (old | own, new | own), step
        fill("out/site", {"a": "3"})
        assert set(tree("out")) == {f"site/{name}" for name in ["a", MANIFEST, *own]}
    assert old | own in seen and visible("out/site") == new | own
    assert new | own in seen or not old  # the last step makes a new folder, but an old one has steps after that


def test_each_type_has_its_own_format_and_older_ones_are_migrated():
    @migrations(lambda old: {"format": 1, "size": old["length"]}, lambda old: old | {"size": old["size"] * 10})
    class Thing(msgspec.Struct, forbid_unknown_fields=True):
        format: int
        size: int

    assert format_of(Thing) == 3 and format_of(dict) == 1
    for text in ("format = 1\nlength = 2", "format = 2\nsize = 2", "format = 3\nsize = 20"):
        assert read_stored(write("thing.toml", text), Thing) == Thing(3, 20)
    for text, cause in (("format = 4", "upgrade"), ('format = "1"', "mend"), ("format = 1", "length")):
        with pytest.raises(FileError, match=cause):
            read_stored(write("thing.toml", text), Thing)
