"""Building a board's site, and verifying a published one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evalkit.board.board import Board, open_board_or_runs
from evalkit.board.cache import cache_folder
from evalkit.board.copies import check_site, copy_notices
from evalkit.board.rules import RULES
from evalkit.board.site import RESULTS, site_files
from evalkit.board.standings import Placing, Standings
from evalkit.board.tables import compute_standings
from evalkit.board.times import moment_of
from evalkit.errors import FileError, UsageError
from evalkit.files.outputs import check_folder, output_folder, written_files
from evalkit.files.source import PathLike
from evalkit.files.stored import read_stored
from evalkit.notices import notify
from evalkit.scoring.result import figure
from evalkit.tasks.registry import TasksDir

SITE = "site"
PREVIEW = "site-preview"
PAGES_MARKER = ".nojekyll"  # tells GitHub Pages to serve the files as they are


class Built(NamedTuple):
    """`moves` tells how the ranks changed on each task whose gold or metrics changed since the site was last built."""

    standings: Standings
    front_page: Path
    moves: list[str]


def build_board(
    board: PathLike, site: PathLike | None = None, *, preview: bool = False, tasks_dir: TasksDir = None
) -> Built:
    """Score every run of a board, or of a plain folder of runs, and write the site to `site`, or to site/.

    A preview has the sealed scores and all detail of hidden gold. It is private, and goes to site-preview/.
    """
    opened = open_board_or_runs(board, tasks_dir)
    folder = Path(site or (PREVIEW if preview else SITE))
    owner = "preview" if preview else "site"
    _check_place(opened, folder, preview)
    try:
        check_folder(folder, owner)
    except FileError:
        if preview and (folder / RESULTS).is_file():
            raise FileError.at(
                folder, None, f"a preview never replaces a site; leave out -o to get {PREVIEW}"
            ) from None
        raise
    cache = cache_folder(opened.folder, owner, [opened.folder, folder])
    standings, files = _site(opened, opened.rules.phases_over(moment_of(None)), preview, cache)
    moves = []
    with suppress(FileError):  # there is no earlier site
        moves = list(_moves(read_stored(folder / RESULTS, Standings), standings))
    with output_folder(folder, owner) as draft:
        for parent in {(draft / path).parent for path in files}:
            parent.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (draft / path).write_bytes(content)
    for notice in copy_notices(opened):
        notify(notice)
    return Built(standings, folder / "index.html", moves)


def verify_board(board: PathLike, site: PathLike = SITE, *, tasks_dir: TasksDir = None) -> list[str]:
    """Score the board again, with no cache. Returns every way in which the site differs: nothing, if it holds."""
    opened = open_board_or_runs(board, tasks_dir)
    site = Path(site)
    published = read_stored(site / RESULTS, Standings)
    if published.is_preview:
        return [f"{site} is a preview, which shows sealed scores and tells of hidden gold; it must not be published"]
    phases_over = sum(phase.state == "over" for phase in published.phases)
    if not published.phases and opened.rules.deadline is not None:
        phases_over = int(not published.is_sealed)
    if phases_over > opened.rules.phases_over(moment_of(None)):
        return [f"{site} shows the scores of a phase that has not ended"]
    if not published.phases:
        notify(f"{site} was built by evalkit 0.1.0, so only its ranks and scores are checked. Build it again.")
        return _changed_rows(published, compute_standings(opened, phases_over, preview=not published.is_sealed)[0])
    standings, files = _site(opened, phases_over, False, None)
    stale = [path for path in written_files(site) if path not in files and (site / path).exists()]
    changed = [path for path, content in files.items() if path != PAGES_MARKER and not _holds(site / path, content)]
    wrong_files = [f"{site / path} is not what the board gives" for path in changed + stale]
    return _changed_rows(published, standings) or wrong_files


def _check_place(board: Board, site: Path, preview: bool) -> None:
    if board.folder.resolve().is_relative_to(site.resolve()):
        raise UsageError("The site needs a folder of its own, not the board's.")
    if not preview:
        return
    for folder in site.resolve().parents:
        if (folder / RULES).is_file() or all((folder / name).is_file() for name in (RESULTS, "index.html")):
            raise UsageError(f"A preview is private, and {folder} may be published; name a folder outside it with -o.")


def _site(board: Board, phases_over: int, preview: bool, cache: Path | None) -> tuple[Standings, dict[str, bytes]]:
    standings, tasks = compute_standings(board, phases_over, preview=preview, cache=cache)
    files = site_files(standings, tasks, board.rules)
    if preview:
        return standings, files | {".gitignore": b"*\n"}
    check_site(board, list(tasks.values()), cache and cache / "gate")
    return standings, files


def _holds(path: Path, content: bytes) -> bool:
    """Git on Windows rewrites line ends."""
    return path.is_file() and content in (found := path.read_bytes(), found.replace(b"\r\n", b"\n"))


def _rows(standings: Standings) -> dict[tuple[str, str], tuple[str, str]]:
    """By its table and key, each row's label and where it stands."""
    summaries = {("no task", row.key): (row.label, str(row.status)) for row in standings.unplaced}
    for table in standings.tasks:
        title = table.task if len(standings.phases) < 2 else f"{table.task} ({table.phase})"
        for row in table.rows:
            summaries[title, row.key] = row.label, _summary(row, table.primary)
    return summaries


def _summary(row: Placing, metric: str) -> str:
    place = f"rank {row.rank}" if row.rank else row.status
    return place if row.value is None else f"{place} with {figure(metric, row.value)}"


def _changed_rows(published: Standings, standings: Standings) -> list[str]:
    then = _rows(published)
    now = _rows(standings)
    differences = []
    for place, (label, _) in (then | now).items():
        old = then[place][1] if place in then else "absent"
        new = now[place][1] if place in now else "absent"
        if old != new:
            differences.append(f"{place[0]}: {label} is published as {old}, and is {new}")
    return differences


def _moves(before: Standings, after: Standings) -> Iterator[str]:
    earlier = {(table.task, table.phase): table for table in before.tasks}
    for table in after.tasks:
        old = earlier.get((table.task, table.phase))
        if not (old and old.signature and table.signature) or old.signature == table.signature:
            continue
        if old.version == table.version and old.is_gold_hidden != table.is_gold_hidden:
            continue  # the signature has only gained or lost the gold's digest
        old_rows = {row.key: row for row in old.rows}
        moved = [(old_rows[row.key], row) for row in table.rows if row.key in old_rows]
        moved = [(then, now) for then, now in moved if then.rank != now.rank]
        yield f"{table.task}: the gold or the metrics have changed, and {len(moved) or 'no'} ranks moved."
        for then, now in moved:
            yield f"  {now.label}: {then.rank or then.status} -> {now.rank or now.status}"
