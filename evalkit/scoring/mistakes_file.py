"""The errors of a run, as a table or a page."""

from collections import Counter
from collections.abc import Sequence

from evalkit.files.outputs import check_output, write_output
from evalkit.files.source import PathLike
from evalkit.files.write_table import TABLE_SUFFIXES, check_suffix, write_table
from evalkit.scoring.mistakes import Mistake

SUFFIXES = (*TABLE_SUFFIXES, ".html")


def check_errors_file(path: PathLike, inputs: Sequence[PathLike | None] = ()) -> None:
    check_suffix(path, SUFFIXES)
    check_output(path, inputs)


def write_errors(mistakes: Sequence[Mistake], path: PathLike) -> None:
    """Write what `Scorer.errors` gives as .csv, .tsv, .xlsx, .jsonl or .html. The file holds texts and gold."""
    if check_suffix(path, SUFFIXES) != ".html":
        write_table(path, Mistake._fields, mistakes)
        return
    from evalkit.files.pages import render_page

    counts = Counter(mistake.error for mistake in mistakes).most_common()
    write_output(path, render_page("local/errors.html", title="Errors", mistakes=mistakes, counts=counts))
