"""A run is scored against the version of the task on which it was made, unless another is asked for."""

from support import HARBOUR, cli, cli_json, gold_run, refusal, write

import evalkit

RUN = ("baseline", "run", "majority", "--tasks-dir", "tasks", "--task")
SCORE = ("score", "run.jsonl", "--tasks-dir", "tasks")


def make(version):
    evalkit.new_task("tasks/mine", "dating", HARBOUR, version=version)


def scored_version(*options):
    (result,) = cli_json(*SCORE, *options)
    return result["version"]


def test_a_run_is_scored_against_the_version_named():
    make("1"), make("2")
    write("run.jsonl", gold_run(evalkit.get_task("mine@1", "tasks")))
    assert [scored_version("--task", "mine@1"), scored_version()] == ["1", "2"]


def test_the_lines_of_a_run_on_an_older_version_name_it(caplog):
    make("1"), make("2")
    write("run.jsonl", cli(*RUN, "mine@1", "-o", "-").stdout)
    assert scored_version() == "1"
    assert scored_version("--task", "mine") == "2" and "made on mine@1, and is held to mine@2" in caplog.text


def test_a_run_keeps_its_version_when_the_task_is_corrected():
    make("1")
    cli(*RUN, "mine", "-o", "run.jsonl")
    make("2")
    assert scored_version() == "1"


def test_one_run_is_not_for_two_versions():
    make("1"), make("2")
    assert "one version of mine" in refusal(*RUN, "mine@1", "--task", "mine", code=None)
