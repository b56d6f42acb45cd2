"""`TASK@VERSION`: an older version, wherever a task is named."""

import pytest
from support import HARBOUR, cli, refusal

import evalkit
from evalkit.tasks.registry import current_folder, task_reference


@pytest.fixture
def corrected(tmp_path, monkeypatch):
    """The task `mine`: by years in version 1, and by slices of 50 years in version 2."""
    evalkit.new_task("tasks/mine", "dating", HARBOUR)
    evalkit.new_task("tasks/mine", "dating", HARBOUR, step=50, version="2")
    monkeypatch.setenv("EVALKIT_TASKS", str(tmp_path / "tasks"))


def test_a_version_is_found_under_the_bare_name(corrected):
    old, new = evalkit.get_task("mine@1"), evalkit.get_task("mine")
    assert (old.name, old.definition.version, old.definition.step) == ("mine", "1", 1)
    assert new == evalkit.get_task("mine@2") and new.definition.step == 50
    assert [task_reference(old), task_reference(new)] == ["mine@1", "mine"]
    assert current_folder(old) == new.folder


def test_a_release_of_the_new_version_does_not_hide_the_old_one(corrected):
    cli("task", "release", "tasks/mine", "-o", "release")
    assert all(document.has_gold for document in evalkit.load_split("mine@1", tasks_dir="release"))


@pytest.mark.parametrize("version", ["3", "", "../../mine", "1@1"])
def test_an_unknown_version_is_refused_with_those_that_exist(corrected, version):
    assert "mine@1, mine@2" in refusal("task", "show", f"mine@{version}", code=None)
