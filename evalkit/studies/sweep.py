"""Running a grid of baselines, in local processes or on a Dask cluster, into one table and a plot."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from evalkit.baselines.method import require_extra
from evalkit.errors import EvalkitError
from evalkit.files.render import Cell as TableCell
from evalkit.files.render import render
from evalkit.files.source import PathLike
from evalkit.files.stored import read_stored, write_stored
from evalkit.files.write import write_file
from evalkit.notices import notify
from evalkit.scoring.result import Result, figure
from evalkit.studies.grid import Cell, read_cells, run_cell
from evalkit.tasks.registry import TasksDir, search_path

Outcomes = Iterator[tuple[Cell, Result | str]]
Row = tuple[str, str, str, str]  # task, recipe, model, setting


class Sweep(NamedTuple):
    """The table has a row for each system and a column for each training size: the mean ± the sd over seeds."""

    header: list[str]
    rows: list[list[TableCell]]
    results: list[tuple[Cell, Result]]
    failures: list[str]


def sweep(
    grid: PathLike,
    output: PathLike,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    device: str = "auto",
    tasks_dir: TasksDir = None,
) -> Sweep:
    """Run the cells that `output` does not have yet. It gets each cell's result, the table, and a learning curve."""
    places, output = [place.resolve() for place in search_path(tasks_dir)], Path(output)
    cells = read_cells(Path(grid), places)
    files = {cell.key: output / "cells" / f"{cell.key}.json" for cell in cells}
    waiting, failures = [cell for cell in cells if not files[cell.key].is_file()], []
    notify(f"{len(cells):,} cells, {len(cells) - len(waiting):,} of them done already.")
    for cell, outcome in (
        _on_cluster(waiting, scheduler, device, places) if scheduler else _locally(waiting, jobs, device, places)
    ):
        name = " ".join(filter(None, [*_row(cell), f"size {cell.train_size or 'all'}", f"seed {cell.seed}"]))
        if isinstance(outcome, str):
            failures.append(f"{name}: {outcome}")
            notify(f"Failed: {failures[-1]}")
        else:
            write_stored(files[cell.key], outcome)
            notify(f"{name}: {outcome.primary} {figure(outcome.primary, outcome.value)}")
    results = [(cell, read_stored(files[cell.key], Result)) for cell in cells if files[cell.key].is_file()]
    header, rows = _table(cells, results)
    for style, suffix in (("markdown", "md"), ("csv", "csv"), ("latex", "tex")):
        write_file(output / f"table.{suffix}", render(header, rows, style))
    if results:
        _plot(results, output / "curve.svg")
    return Sweep(header, rows, results, failures)


def _locally(cells: list[Cell], jobs: int, device: str, places: list[Path]) -> Outcomes:
    """If a process dies, the unfinished cells go on one by one, so that only the one that kills it fails."""
    from joblib import Parallel, delayed
    from joblib.externals.loky import get_reusable_executor

    # joblib renews a worker that has grown, and warns of it. No cell is lost.
    warnings.filterwarnings("ignore", "A worker stopped while")
    waiting = {cell.key: cell for cell in cells}
    if jobs > 1:
        try:
            for cell, outcome in Parallel(jobs, batch_size=1, return_as="generator_unordered")(
                delayed(_paired)(c, device, places) for c in cells
            ):
                yield waiting.pop(cell.key), outcome
        except BrokenExecutor:
            notify("A worker died; going on with one cell at a time.")
    for cell in waiting.values():
        try:
            yield get_reusable_executor(1).submit(_paired, cell, device, places).result()
        except BrokenExecutor:
            yield cell, "its process died; it may have run out of memory"


def _paired(cell: Cell, device: str, places: list[Path]) -> tuple[Cell, Result | str]:
    return cell, run_cell(cell, device, places)


def _on_cluster(cells: list[Cell], scheduler: str, device: str, places: list[Path]) -> Outcomes:
    """Dask runs the cells of a lost worker again. Workers need the kit, and the same paths to tasks and texts."""
    require_extra("cluster", "--scheduler", "distributed")
    from distributed import Client, as_completed

    try:
        client = Client(scheduler, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EvalkitError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        futures = {client.submit(run_cell, cell, device, places, pure=False): cell for cell in cells}
        for future in as_completed(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except Exception as error:  # such as a cell that has killed several workers
                yield futures[future], str(error)


def _row(cell: Cell) -> Row:
    return f"{cell.task} {cell.split}", cell.recipe.name, cell.model or "", cell.label


def _table(cells: list[Cell], results: list[tuple[Cell, Result]]) -> tuple[list[str], list[list[TableCell]]]:
    planned: dict[Row, dict[int | None, list[Result | None]]] = defaultdict(lambda: defaultdict(list))
    done = {cell.key: result for cell, result in results}
    for cell in cells:
        planned[_row(cell)][cell.train_size].append(done.get(cell.key))
    sizes = sorted({cell.train_size for cell in cells}, key=lambda size: (size is None, size))
    rows: list[list[TableCell]] = []
    for (task, recipe, model, label), by_size in planned.items():
        infos = [result.info for seeds in by_size.values() for result in seeds if result and result.info]
        mark = " (transductive)" * any(info.transductive for info in infos)
        rows.append(
            [
                task,
                recipe + mark,
                model or (infos[0].model if infos else ""),
                label,
                *(_figure(by_size.get(size, [])) for size in sizes),
            ]
        )
    return ["task", "recipe", "model", "setting", *(str(size or "all") for size in sizes)], rows


def _figure(seeds: list[Result | None]) -> str:
    done = [result for result in seeds if result]
    if not done:
        return "failed" if seeds else ""
    metric, values = done[0].primary, [result.value for result in done]
    spread = f" ± {figure(metric, stdev(values))}" if len(values) > 1 else ""
    return figure(metric, mean(values)) + spread + f" ({len(done)} of {len(seeds)} seeds)" * (len(done) < len(seeds))


def _plot(results: list[tuple[Cell, Result]], path: Path) -> None:
    from evalkit.studies.plots import plot_curves

    varying = [n for n in range(4) if len({_row(cell)[n] for cell, _ in results}) > 1] or [1]
    points: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for cell, result in results:
        size = cell.train_size or (result.info and result.info.train_size) or 1
        points[", ".join(filter(None, (_row(cell)[n] for n in varying))) or "as it is"][size].append(result.value)
    curves = {
        name: [(size, mean(v), stdev(v) if len(v) > 1 else 0) for size, v in by_size.items()]
        for name, by_size in points.items()
    }
    plot_curves(curves, " / ".join(dict.fromkeys(result.primary for _, result in results)), path)
