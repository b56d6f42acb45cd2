"""evalkit score, validate and compare."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from evalkit.cli import options
from evalkit.cli.options import Command, tell

if TYPE_CHECKING:
    from evalkit.files.source import PathLike
    from evalkit.scoring.result import Result
    from evalkit.scoring.score import Reading, Scorer, ScorerOptions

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
@click.option(
    "--errors",
    "errors_file",
    type=click.Path(dir_okay=False),
    help="Write each item that is not wholly right, the worst first, as .csv, .xlsx, .jsonl or .html.",
)
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="Add a plug-in's metric; repeat it.")
@click.option("--resamples", type=click.IntRange(100, 100_000), default=1000, help="For the intervals.")
@options.seed
@options.encoding
@options.tasks_dir
@click.pass_context
def score(
    context: click.Context,
    /,
    files: tuple[str, ...],
    task: str | None,
    system_file: str | None,
    by: tuple[str, ...],
    confusion: bool,
    format: str,
    allow_missing: bool,
    na_probs: str | None,
    na_prob_thresh: float | None,
    out_file: str | None,
    errors_file: str | None,
    **scorer_options: "Unpack[ScorerOptions]",
) -> None:
    """Score runs. FILES are runs or folders of them; - is standard input.

    Example: evalkit score run.jsonl --by length --errors errors.html
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a score's products are too small for threads to pay
    from evalkit.errors import FileError
    from evalkit.scoring.report import report
    from evalkit.scoring.score import Scorer

    runs = _runs(files) + _official_runs(system_file)
    if not runs:
        raise click.UsageError("Name a run to score.")
    if errors_file and len(runs) > 1:
        raise click.UsageError("--errors takes one run.")
    _check_outputs(out_file, errors_file, [*runs, scorer_options.get("gold"), na_probs])
    scorer = Scorer(task, **scorer_options)
    reading: Reading = {"allow_missing": allow_missing, "na_probs": na_probs, "na_prob_thresh": na_prob_thresh}
    results: list[Result] = []
    failed = False
    for run in runs:
        try:
            if errors_file:
                results += _score_with_errors(scorer, run, errors_file, by, reading)
            else:
                results += scorer.score(run, by=by, **reading)
        except FileError as error:
            tell(error)
            failed = True
    tell(*dict.fromkeys(notice for result in results for notice in result.notices))
    if results:
        text = report(results, format, by=by, confusion=confusion)
        if out_file:
            is_format_given = context.get_parameter_source("format") != click.core.ParameterSource.DEFAULT
            _write_scores(out_file, results, text if is_format_given else None)
        click.echo(text, nl=False)
    context.exit(int(failed))


def _check_outputs(out_file: str | None, errors_file: str | None, inputs: "list[PathLike | None]") -> None:
    if out_file:
        from evalkit.files.outputs import check_output

        check_output(out_file, inputs)
    if errors_file:
        from evalkit.scoring.mistakes_file import check_errors_file

        check_errors_file(errors_file, [*inputs, out_file])


def _score_with_errors(scorer: "Scorer", run: str, path: str, by: Sequence[str], reading: "Reading") -> "list[Result]":
    from evalkit.scoring.mistakes_file import write_errors
    from evalkit.submissions.read import read_submission

    submission = read_submission(run, encoding=scorer.encoding)  # once, since it may be standard input
    results = scorer.score(submission, by=by, **reading)
    mistakes = scorer.errors(submission, **reading)
    write_errors(mistakes, path)
    tell(f"Wrote {path}: {len(mistakes):,} items are not wholly right.")
    return results


def _write_scores(path: str, results: "list[Result]", text: str | None) -> None:
    """Without `text`, one result is written as SQuAD's script writes it."""
    from evalkit.files.outputs import write_output
    from evalkit.files.stored import json_bytes

    write_output(path, text or json_bytes(results[0].metrics if len(results) == 1 else results))


@click.command(cls=Command)
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True))
@_task
@options.split
@options.encoding
@options.tasks_dir
@click.pass_context
def validate(
    context: click.Context,
    /,
    files: tuple[str, ...],
    task: str | None,
    split: str,
    encoding: str,
    tasks_dir: tuple[str, ...],
) -> None:
    """List every fault of a run, with its line and its fix. No gold is needed.

    Example: evalkit validate run.jsonl
    """
    from evalkit.submissions.validate import validate

    failed = False
    for run in _runs(files):
        validation = validate(run, task, split=split, encoding=encoding, tasks_dir=tasks_dir)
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
def compare(
    files: tuple[str, ...],
    task: str | None,
    metric: str | None,
    items: bool,
    format: str,
    permutations: int,
    **scorer_options: "Unpack[ScorerOptions]",
) -> None:
    """Test which differences between runs are significant, and give each run's range of ranks.

    Example: evalkit compare first.jsonl second.jsonl --items
    """
    from evalkit.scoring.compare import compare
    from evalkit.scoring.report import report

    runs = _runs(files)
    if items and len(runs) != 2:
        raise click.UsageError("--items takes exactly two runs.")
    comparisons = compare(runs, task, metric=metric, permutations=permutations, **scorer_options)
    tell(*(notice for comparison in comparisons for notice in comparison.notices))
    click.echo(report(comparisons, format, items=items), nl=False)


def _official_runs(system_file: str | None) -> list[str]:
    """Of a folder, DaDoEval's scorer reads the .tsv files alone."""
    runs = _runs([system_file] if system_file else [])
    return [run for run in runs if run == system_file or Path(run).suffix in (".tsv", "")]


def _runs(paths: Sequence[str]) -> list[str]:
    from evalkit.submissions.read import run_files

    return [str(run) for path in paths for run in (run_files(Path(path)) if Path(path).is_dir() else [path])]
