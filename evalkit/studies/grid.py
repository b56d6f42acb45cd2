"""A sweep's file, the cells that it stands for, and the work of one cell."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from evalkit.baselines.method import checked_settings
from evalkit.baselines.recipes import Recipe, get_recipe
from evalkit.baselines.run import run_baseline
from evalkit.corpora.store import part_path
from evalkit.corpora.user_files import read_documents
from evalkit.errors import EvalkitError
from evalkit.files.stored import read_stored
from evalkit.scoring.result import Result
from evalkit.scoring.score import score
from evalkit.tasks.registry import get_task

Size = Annotated[int, msgspec.Meta(ge=1)] | Literal["all"]


class Block(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Every combination of its lists is a cell. `settings` maps each setting to the values to try."""

    task: str
    recipes: list[str]
    models: list[str] = []
    train_sizes: tuple[Size, ...] = ("all",)
    seeds: tuple[int, ...] = (0,)
    settings: dict[str, list[Any]] = {}
    split: str = "dev"
    train_task: str | None = None
    train_split: str = "train"
    unlabelled: str | None = None


class Grid(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A sweep's file. `settings` hold for every block; paths are relative to the file."""

    format: int
    grid: Annotated[list[Block], msgspec.Meta(min_length=1)]
    settings: dict[str, Any] = {}


class GridCell(msgspec.Struct, frozen=True):
    """One run. `label` is what its row of the table is called."""

    task: str
    split: str
    recipe: Recipe
    model: str | None
    settings: dict[str, Any]
    train_task: str | None
    train_split: str
    train_size: int | None
    unlabelled: str | None
    seed: int
    label: str
    data: str  # a digest of the data, so that a changed task is run again

    @property
    def key(self) -> str:
        """The name of the cell's file. A change to the fields above would make every stored cell run again."""
        content = msgspec.json.encode(msgspec.structs.replace(self, label=""), order="deterministic")
        return sha256(content).hexdigest()[:16]


def read_cells(path: Path, tasks_dir: list[Path]) -> list[GridCell]:
    grid = read_stored(path, Grid)
    cells = [cell for block in grid.grid for cell in _block_cells(block, grid, path.parent, tasks_dir)]
    return list({cell.key: cell for cell in cells}.values())


def _block_cells(block: Block, grid: Grid, folder: Path, tasks_dir: list[Path]) -> Iterator[GridCell]:
    unlabelled = str((folder / block.unlabelled).resolve()) if block.unlabelled else None
    data = _data_digest([block.task, block.train_task or block.task], unlabelled, tasks_dir)
    recipes = [get_recipe(folder / name if name.endswith(".toml") else name) for name in block.recipes]
    for recipe, model, values in product(recipes, block.models or [""], product(*block.settings.values())):
        varied = dict(zip(block.settings, values, strict=True))
        checked_settings(recipe.method, recipe.settings | grid.settings | varied)  # a slip shows before any training
        words = [f"{name}={value}" for name, value in varied.items()]
        if block.train_task:
            words.append(f"trained on {block.train_task}")
        for size, seed in product(block.train_sizes, block.seeds):
            yield GridCell(
                task=block.task,
                split=block.split,
                recipe=recipe,
                model=model or None,
                settings=grid.settings | varied,
                train_task=block.train_task,
                train_split=block.train_split,
                train_size=None if size == "all" else size,
                unlabelled=unlabelled,
                seed=seed,
                label=", ".join(words),
                data=data,
            )


def _data_digest(tasks: list[str], unlabelled: str | None, tasks_dir: list[Path]) -> str:
    digest = sha256()
    for name in tasks:
        task = get_task(name, tasks_dir)
        digest.update(msgspec.json.encode([task.definition, task.questions, task.corpus.parts]))
        for part, pinned in task.corpus.parts.items():
            is_imported = not pinned.sha256 and not task.corpus.reader
            if is_imported and part_path(task, part).is_file():
                digest.update(part_path(task, part).read_bytes())
    if unlabelled and Path(unlabelled).exists():
        digest.update(msgspec.json.encode(read_documents(unlabelled)))
    return digest.hexdigest()[:16]


def run_cell(cell: GridCell, device: str, tasks_dir: list[Path]) -> Result | str:
    """The cell's score, or why it failed. It runs in a worker, and writes nothing."""
    try:
        run = run_baseline(
            cell.recipe,
            cell.task,
            split=cell.split,
            model=cell.model,
            settings=cell.settings,
            train_task=cell.train_task,
            train_split=cell.train_split,
            train_size=cell.train_size,
            seed=cell.seed,
            device=device,
            tasks_dir=tasks_dir,
            unlabelled=read_documents(cell.unlabelled) if cell.unlabelled else None,
        )
        return score(run, split=cell.split, tasks_dir=tasks_dir)[0]
    except Exception as error:  # one cell's failure must not stop the others
        return str(error) if isinstance(error, EvalkitError) else f"{type(error).__name__}: {error}"
