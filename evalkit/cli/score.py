"""evalkit score, validate and compare."""

import os
from pathlib import Path
from typing import Any

import click

from evalkit.cli import options
from evalkit.cli.options import Command, tell

_task = options.task_option(help="The task, where the run does not name it.")
_gold = click.option(
    "--gold", "--gold_file", type=click.Path(), help="A SQuAD JSON file or a DaDoEval TSV, in place of a task."
)


@click.command(cls=Command)
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True))
@_task
@options.split
@_gold
@click.option("--system_file", type=click.Path(), help="A run, or a folder of .tsv runs, as in DaDoEval's scorer.")
@click.option(
    "--by",
    multiple=True,
    metavar="NAME",
    help="Add a breakdown: by attribute, class, length, group or a metadata column.",
)
@click.option("--confusion", is_flag=True, help="Add the confusion matrix.")
@options.format_option()
@click.option("--allow-missing", is_flag=True, help="Count a missing prediction as wrong.")
@click.option("-n", "--na-prob-file", "na_probs", type=click.Path(), help="SQuAD's file of no-answer probabilities.")
@click.option("-t", "--na-prob-thresh", type=float, help="Answer nothing above this probability.")
@click.option(
    "-o",
    "--out-file",
    type=click.Path(dir_okay=False),
    help="Write here: in --format if given, else SQuAD's flat JSON.",
)
@click.option("--resamples", type=click.IntRange(100, 100_000), default=1000, help="For the intervals.")
@options.seed
@options.encoding
@options.tasks_dir
@click.pass_context
def score(
    context: click.Context,
    files: tuple[str, ...],
    system_file: str | None,
    by: tuple[str, ...],
    confusion: bool,
    format: str,
    allow_missing: bool,
    na_probs: str | None,
    na_prob_thresh: float | None,
    out_file: str | None,
    **scorer_options: Any,
) -> None:
    """Score runs. FILES are runs or folders of them; - is standard input.

    Example: evalkit score run.jsonl --by length
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a score's products are too small for threads to pay
    from evalkit.errors import FileError
    from evalkit.files.stored import json_bytes
    from evalkit.files.write import check_not_input, write_file
    from evalkit.scoring.report import report
    from evalkit.scoring.score import Scorer

    runs = _runs(files) + [
        run
        for run in _runs([system_file] if system_file else [])
        if run == system_file or Path(run).suffix in (".tsv", "")
    ]
    if not runs:
        raise click.UsageError("Name a run to score.")
    check_not_input(out_file, [*runs, scorer_options["gold"], na_probs])
    scorer, results, failed = Scorer(**scorer_options), [], False
    for run in runs:
        try:
            results += scorer.score(
                run, by=by, allow_missing=allow_missing, na_probs=na_probs, na_prob_thresh=na_prob_thresh
            )
        except FileError as error:
            tell(error)
            failed = True
    tell(*dict.fromkeys(notice for result in results for notice in result.notices))
    if results:
        text = report(results, format, by=by, confusion=confusion)
        if out_file and context.get_parameter_source("format") == click.core.ParameterSource.DEFAULT:
            write_file(out_file, json_bytes(results[0].metrics if len(results) == 1 else results))
        elif out_file:
            write_file(out_file, text)
        click.echo(text, nl=False)
    context.exit(int(failed))


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True))
@_task
@options.split
@options.encoding
@options.tasks_dir
@click.pass_context
def validate(context: click.Context, files: tuple[str, ...], **arguments: Any) -> None:
    """List every fault of a run, with its line and its fix. No gold is needed.

    Example: evalkit validate run.jsonl
    """
    from evalkit.submissions.validate import validate

    failed = False
    for run in _runs(files):
        validation = validate(run, **arguments)
        tell(*(notice for matched in validation.matches for notice in matched.notices), *validation.faults)
        for matched in validation.matches if validation.is_valid else ():
            click.echo(
                f"{matched.run}: "
                f"valid for {matched.items.name} ({matched.items.split}), {len(matched.values):,} predictions"
            )
        failed |= not validation.is_valid
    context.exit(int(failed))


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True))
@_task
@options.split
@_gold
@click.option("--metric", help="Compare by this metric, not the task's primary one.")
@click.option("--items", is_flag=True, help="List the items on which two runs differ.")
@options.format_option()
@click.option("--permutations", type=click.IntRange(100, 100_000), default=10_000, help="For the paired tests.")
@options.seed
@options.encoding
@options.tasks_dir
def compare(files: tuple[str, ...], items: bool, format: str, **arguments: Any) -> None:
    """Test which differences between runs are significant, and give each run's range of ranks.

    Example: evalkit compare first.jsonl second.jsonl --items
    """
    from evalkit.scoring.compare import compare
    from evalkit.scoring.report import report_comparisons

    runs = _runs(files)
    if items and len(runs) != 2:
        raise click.UsageError("--items takes exactly two runs.")
    comparisons = compare(runs, **arguments)
    tell(*(notice for comparison in comparisons for notice in comparison.notices))
    click.echo(report_comparisons(comparisons, format, items=items), nl=False)


def _runs(paths: Any) -> list[str]:
    from evalkit.submissions.read import run_files

    return [str(run) for path in paths for run in (run_files(Path(path)) if Path(path).is_dir() else [path])]
