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
from evalkit.files.outputs import check_folder, output_folder
from evalkit.files.render import Cell, render
from evalkit.files.source import PathLike
from evalkit.files.stored import read_stored, write_stored
from evalkit.files.write import write_file
from evalkit.files.write_table import write_table
from evalkit.notices import notify
from evalkit.scoring.result import Result, figure
from evalkit.studies.grid import GridCell, read_cells, run_cell
from evalkit.tasks.registry import TasksDir, search_path

Outcomes = Iterator[tuple[GridCell, Result | str]]
_SUMMARIES = ("table.csv", "table.md", "table.tex", "curve.svg")


class _System(NamedTuple):
    """What the cells of one row of the table have in common."""

    task: str
    recipe: str
    model: str
    setting: str


class Sweep(NamedTuple):
    """The table has a row for each system and a column for each training size: the mean ± the sd over seeds."""

    header: list[str]
    rows: list[list[Cell]]
    results: list[tuple[GridCell, Result]]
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
    output = Path(output)
    places = [place.resolve() for place in search_path(tasks_dir)]
    cells = read_cells(Path(grid), places)
    check_folder(output, "sweep", names=_SUMMARIES, shared=True)
    waiting = [cell for cell in cells if not _file(output, cell).is_file()]
    notify(f"{len(cells):,} cells, {len(cells) - len(waiting):,} of them done already.")
    if scheduler:
        failures = _store(_on_cluster(waiting, scheduler, device, places), output)
    else:
        failures = _store(_locally(waiting, jobs, device, places), output)
    results = [(cell, read_stored(_file(output, cell), Result)) for cell in cells if _file(output, cell).is_file()]
    header, rows = _table(cells, results)
    with output_folder(output, "sweep", keep=True, shared=True) as draft:
        write_table(draft / "table.csv", header, rows)
        write_file(draft / "table.md", render(header, rows, "markdown"))
        write_file(draft / "table.tex", render(header, rows, "latex"))
        if results:
            _plot(results, draft / "curve.svg")
    return Sweep(header, rows, results, failures)


def _file(folder: Path, cell: GridCell) -> Path:
    return folder / "cells" / f"{cell.key}.json"


def _store(outcomes: Outcomes, output: Path) -> list[str]:
    """Keep each result as soon as it comes, so that a kill loses none. Returns the failures."""
    failures = []
    for cell, outcome in outcomes:
        name = " ".join(filter(None, [*_system(cell), f"size {cell.train_size or 'all'}", f"seed {cell.seed}"]))
        if isinstance(outcome, str):
            failures.append(f"{name}: {outcome}")
            notify(f"Failed: {failures[-1]}")
            continue
        with output_folder(output, "sweep", keep=True, shared=True) as draft:
            write_stored(_file(draft, cell), outcome)
        notify(f"{name}: {outcome.primary} {figure(outcome.primary, outcome.value)}")
    return failures


def _locally(cells: list[GridCell], jobs: int, device: str, places: list[Path]) -> Outcomes:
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


def _paired(cell: GridCell, device: str, places: list[Path]) -> tuple[GridCell, Result | str]:
    return cell, run_cell(cell, device, places)


def _on_cluster(cells: list[GridCell], scheduler: str, device: str, places: list[Path]) -> Outcomes:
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


def _system(cell: GridCell) -> _System:
    return _System(f"{cell.task} {cell.split}", cell.recipe.name, cell.model or "", cell.label)


def _table(cells: list[GridCell], results: list[tuple[GridCell, Result]]) -> tuple[list[str], list[list[Cell]]]:
    planned: dict[_System, dict[int | None, list[Result | None]]] = defaultdict(lambda: defaultdict(list))
    done = {cell.key: result for cell, result in results}
    for cell in cells:
        planned[_system(cell)][cell.train_size].append(done.get(cell.key))
    sizes = sorted({cell.train_size for cell in cells}, key=lambda size: (size is None, size))
    rows: list[list[Cell]] = []
    for system, by_size in planned.items():
        infos = [result.info for seeds in by_size.values() for result in seeds if result and result.info]
        mark = " (transductive)" if any(info.transductive for info in infos) else ""
        model = system.model or (infos[0].model if infos else "")
        figures = [_figure(by_size.get(size, [])) for size in sizes]
        rows.append([system.task, system.recipe + mark, model, system.setting, *figures])
    return [*_System._fields, *(str(size or "all") for size in sizes)], rows


def _figure(seeds: list[Result | None]) -> str:
    done = [result for result in seeds if result]
    if not done:
        return "failed" if seeds else ""
    metric = done[0].primary
    values = [result.value for result in done]
    text = figure(metric, mean(values))
    if len(values) > 1:
        text += f" ± {figure(metric, stdev(values))}"
    if len(done) < len(seeds):
        text += f" ({len(done)} of {len(seeds)} seeds)"
    return text


def _plot(results: list[tuple[GridCell, Result]], path: Path) -> None:
    from evalkit.studies.plots import plot_curves

    systems = [_system(cell) for cell, _ in results]
    varying = [field for field in _System._fields if len({getattr(system, field) for system in systems}) > 1]
    points: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for system, (cell, result) in zip(systems, results, strict=True):
        words = [getattr(system, field) for field in varying or ["recipe"]]
        size = cell.train_size or (result.info and result.info.train_size) or 1
        points[", ".join(filter(None, words)) or "as it is"][size].append(result.value)
    curves = {
        name: [(size, mean(values), stdev(values) if len(values) > 1 else 0) for size, values in by_size.items()]
        for name, by_size in points.items()
    }
    plot_curves(curves, " / ".join(dict.fromkeys(result.primary for _, result in results)), path)
