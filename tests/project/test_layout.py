"""The direction of imports, the schemas, the cards, the help and the public names."""

import ast
import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import click
import jsonschema
import pytest
from support import ROOT, cli, cli_json, gold_run, process, spoilt_run, write

import evalkit
from evalkit.cli import main
from evalkit.formats import schemas
from evalkit.tasks.registry import built_in_tasks

FLOW = [
    "errors", "notices", "places", "plugins", "files", "tasks", "corpora", "metrics", "kinds", "baselines",
    "submissions", "scoring", "training", "authoring", "findings", "studies", "board", "bundles",
    "formats", "cli", "__main__",
]  # fmt: skip


@pytest.mark.parametrize("stage", sorted({p.stem for p in (ROOT / "evalkit").iterdir()} - {"__init__", "__pycache__"}))
def test_imports_follow_the_flow(stage):
    for path in [*ROOT.glob(f"evalkit/{stage}.py"), *ROOT.glob(f"evalkit/{stage}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), path
                module = getattr(node, "module", "")
                for name in (f"{module}.{alias.name}".strip(".").split(".") for alias in node.names):
                    if name[0] == "evalkit" and name[1:] != ["__version__"]:
                        assert FLOW.index(name[1]) <= FLOW.index(stage), f"{path}:{node.lineno}"


def test_only_the_kinds_ask_which_kind_a_task_is():
    """Comparing two kinds' names is allowed. Comparing one with a literal is not, nor reading `task.scale`."""
    own = ("kinds/", "tasks/", "baselines/dating/", "baselines/llm/dating.py")
    asking = re.compile(r"""(==|!=| in) [\[(]?["'](qa|dating)["']|task\.scale\b|isinstance\(.*(Dating|Qa)""")
    for path in (ROOT / "evalkit").rglob("*.*"):
        name = path.relative_to(ROOT / "evalkit").as_posix()
        if path.suffix in (".py", ".html") and not name.startswith(own):
            assert not asking.search(path.read_text(encoding="utf-8")), name


def test_a_name_names_one_type():
    names = Counter()
    for path in (ROOT / "evalkit").rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                names[node.name] += 1
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                names[node.targets[0].id] += 1
    assert [names[name] for name in ("Entry", "Row", "Cell")] == [1, 1, 1]


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in evalkit.__all__ if not re.search(rf"`{name}[`(]", page)] == []


def test_the_schemas_are_those_that_the_code_makes():
    folder = ROOT / "schemas"
    stored = {path.relative_to(folder).as_posix(): json.loads(path.read_bytes()) for path in folder.rglob("*.json")}
    assert stored == json.loads(json.dumps(schemas())), "run python -m evalkit.formats"
    for schema in stored.values():
        jsonschema.Draft202012Validator.check_schema(schema)


def conforms(content, name):
    return jsonschema.Draft202012Validator(schemas()[f"{name}.schema.json"]).is_valid(content)


def test_stored_files_conform(private):
    patterns = {
        "definition": "data_cards/*/tasks.toml",
        "recipe": "baselines/*.toml",
        "sweep": "examples/sweeps/*.toml",
        "board": "leaderboard/board.toml",
        "entry": "leaderboard/runs/*/entry.json",
    }
    for name, pattern in patterns.items():
        texts = [path.read_text(encoding="utf-8") for path in ROOT.glob(pattern)]
        assert texts and all(conforms((json if name == "entry" else tomllib).loads(text), name) for text in texts)
    runs = write("runs/a.jsonl", gold_run("years")), write("runs/b.jsonl", spoilt_run("years", 2))
    cli("leaderboard", "build", "runs")
    assert conforms(cli_json("score", runs[0])[0], "result") and conforms(cli_json("compare", *runs), "comparison")
    assert conforms(json.loads(Path("site/results.json").read_bytes()), "standings")
    assert conforms(json.loads((private / "ships/splits/dev.jsonl").read_text().splitlines()[0]), "document")


@pytest.mark.parametrize(
    ("task", "line", "is_valid"),
    [
        ("dadoeval-1a", {"id": "a.txt", "prediction": "Class1"}, True),
        ("dadoeval-1a", {"id": "a.txt", "prediction": "Class6"}, False),
        ("dadoeval-3a", {"id": "a.txt", "prediction": 1902.5}, False),
        ("adverts-en", {"id": "a:owner", "start": 0, "end": 4}, True),
        ("adverts-en", {"id": "a:colour", "prediction": ""}, False),
    ],
)
def test_a_tasks_schema(task, line, is_valid):
    assert conforms(line, f"tasks/{task}") == is_valid


@pytest.mark.parametrize("task", built_in_tasks(), ids=lambda task: task.name)
def test_the_card_is_whole(task):
    for needed in (
        "Source",
        "Licence",
        "Citation",
        "Labelled by",
        "Content warning",
        "## Sizes",
        "## Split",
        "## Known",
    ):
        assert needed in task.card
    parts = (task.corpus.parts[part] for part in task.definition.splits.values())
    assert all(f"{part.documents:,}" in task.card for part in parts if part.documents)
    assert task.name in cli("task", "list").stdout and task.card in cli("task", "show", task.name).stdout


def commands(command, words=()):
    yield words
    for name, inner in command.commands.items() if isinstance(command, click.Group) else ():
        yield from commands(inner, (*words, name))


@pytest.mark.parametrize("words", list(commands(main)), ids=" ".join)
def test_help_has_an_example(words):
    assert " ".join(["evalkit", *words]) in cli(*words, "--help").stdout.partition("Example:")[2]


def test_shell_completion():
    assert "_EVALKIT_COMPLETE" in cli("completion", "bash").stdout
    typed = {"_EVALKIT_COMPLETE": "bash_complete", "COMP_WORDS": "evalkit score --task sotu-y", "COMP_CWORD": "3"}
    assert process(env=typed).stdout.split() == ["plain,sotu-year"]


def test_every_public_name_exists():
    assert [getattr(evalkit, name).__name__ for name in evalkit.__all__] == evalkit.__all__
    assert "score" in evalkit.__all__
