"""DaDoEval: the test sets and their gold, the training texts with periods, and the training years."""

import re
from pathlib import PurePosixPath

from evalkit.corpora.download import archive_files, download
from evalkit.corpora.splits import Splits
from evalkit.corpora.store import load_part
from evalkit.errors import DataError
from evalkit.files.source import Source
from evalkit.files.tables import read_tables
from evalkit.tasks.definition import Task
from evalkit.tasks.document import Document, hashed
from evalkit.tasks.scale import parse_year


def read(task: Task, part: str) -> Splits:
    sources = task.corpus.sources
    if part == "train-years":
        parts = {part: with_years(download(sources["years"]), load_part(task, "train-periods"))}
    elif part == "train-periods":
        periods = next(sibling.definition.periods for sibling in task.siblings() if sibling.definition.periods)
        parts = {part: []}
        for path, file in archive_files(sources["periods"]).items():
            if match := re.fullmatch(r"CoarseTask/training_set/(Class\d)/(.+\.txt)", path):
                earliest, latest = periods[match[1]]
                parts[part].append(Document(match[2], _text(file), earliest=earliest, latest=latest))
    else:
        files = archive_files(sources["test"])
        parts = {genre: _test_set(files, genre) for genre in ("same-genre", "cross-genre")}
    return {name: sorted(documents, key=lambda document: hashed(document.id)) for name, documents in parts.items()}


def _test_set(files: dict[str, Source], genre: str) -> list[Document]:
    rows = [line.split("\t") for line in files[f"Gold-test/GoldStandard_{genre}.tsv"].text().splitlines() if line]
    return [Document(row[0], _text(files[f"Test_Release/{genre}/{row[0]}"]), int(row[1])) for row in rows]


def _text(file: Source) -> str:
    return file.text().replace("\r\n", "\n")


def with_years(archive: Source, documents: list[Document]) -> list[Document]:
    """The training texts with years, from whichever file of the archive dates them all within their periods."""
    wanted = {document.id.removesuffix(".txt"): document for document in documents}
    cause = "no file in it lists the training ids with their years"
    for member in archive.members().values():
        if not any(key.encode() in member.data for key in list(wanted)[:5]):
            continue
        years = {}
        for table in read_tables(member, None if member.is_workbook else member.text(), lambda _: False, []):
            for _, cells in table.rows:
                keys = [
                    key for cell in cells if (key := PurePosixPath(cell.strip()).name.removesuffix(".txt")) in wanted
                ]
                dated = [year for cell in cells if (year := parse_year(cell)) and year > 1000]
                if keys and dated:
                    years[keys[0]] = dated[-1]
        outside = [
            key for key, year in years.items() if not (span := wanted[key].years) or not span[0] <= year <= span[1]
        ]
        if len(years) < len(wanted):
            cause = f"{member.name} dates only {len(years):,} of the {len(wanted):,} training texts"
        elif outside:
            cause = f"{member.name} puts {len(outside):,} texts outside their periods, such as {outside[0]}"
        else:
            return [Document(document.id, document.text, years[key]) for key, document in wanted.items()]
    raise DataError(f"{archive.name} was not accepted: {cause}.")
