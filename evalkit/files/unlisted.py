"""The folders that 0.1.0 wrote, which have no manifest.

Each is known by its content, and its files are named one by one, so that a user's own beside them are safe.
"""

import json
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

_DEMO_RECIPES = ("empty", "majority", "tfidf-lr")
_ENCODER_FILES = (
    "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json",
    "added_tokens.json", "vocab.txt", "vocab.json", "merges.txt", "spiece.model", "sentencepiece.bpe.model",
)  # fmt: skip


class Recognised(NamedTuple):
    owners: list[str]  # a release goes by the name of any of its tasks
    files: list[str]


def recognise(folder: Path) -> Recognised | None:
    for recogniser in (_task, _board, _site, _model, _sweep):
        try:
            found = recogniser(folder)
        except (OSError, ValueError, LookupError, TypeError, RecursionError):  # another program's file of that name
            continue
        if found:
            return Recognised(found.owners, [name for name in found.files if (folder / name).is_file()])
    return None


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _task(folder: Path) -> Recognised:
    corpus = tomllib.loads(_text(folder / "tasks.toml"))
    files = ["tasks.toml", "README.md"]
    files += [f"splits/{part}.jsonl" for part in corpus["parts"]]
    files += [f"{task}.schema.json" for task in corpus["tasks"]]
    note = folder / "RELEASE.md"
    if note.is_file() and note.read_bytes().startswith(b"# Taking part in "):
        return Recognised([f"release of {task}" for task in corpus["tasks"]], [*files, note.name])
    return Recognised(["task"], [*files, "source-ids.csv"])


def _board(folder: Path) -> Recognised:
    if tomllib.loads(_text(folder / "board.toml"))["title"] != "evalkit demo":
        return Recognised(["board"], [])
    runs = [f"runs/{recipe}.jsonl{suffix}" for recipe in _DEMO_RECIPES for suffix in ("", ".meta.json")]
    return Recognised(["demo"], ["board.toml", *runs])


def _site(folder: Path) -> Recognised | None:
    results = json.loads(_text(folder / "results.json"))
    if "is_sealed" not in results:
        return None
    files = [".nojekyll", "index.html", "results.json", "results.csv", "results.tex"]
    for task in results["tasks"]:
        pages = ["index.html", "about.html", "schema.json", "results.csv", "results.tex"]
        pages += [f"run-{row['key']}.html" for row in task["rows"]]
        files += [f"tasks/{task['task']}/{page}" for page in pages]
    return Recognised(["site"], files)


def _model(folder: Path) -> Recognised | None:
    if not {"format", "run", "task", "corpus"} <= set(json.loads(_text(folder / "model.json"))):
        return None
    files = ["model.json", "weights.safetensors", "features.json", "heads.json"]
    return Recognised(["model"], files + [f"encoder/{name}" for name in _ENCODER_FILES])


def _sweep(folder: Path) -> Recognised | None:
    cells = [f"cells/{path.name}" for path in folder.glob("cells/*.json") if re.fullmatch("[0-9a-f]{16}", path.stem)]
    table = folder / "table.csv"
    if table.is_file() and _text(table).startswith("task,recipe,model,setting,"):
        return Recognised(["sweep"], [*cells, "table.csv", "table.md", "table.tex", "curve.svg"])
    return Recognised(["sweep"], cells) if cells else None
