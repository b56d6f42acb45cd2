"""evalkit baseline ..."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from evalkit.cli import options
from evalkit.cli.options import Group, show, tell
from evalkit.cli.predict import predict

if TYPE_CHECKING:
    from evalkit.baselines.job import Training

_training = options.together(
    options.model,
    click.option("--train-split", default="train", help="The split to train on."),
    options.train_size,
    click.option(
        "--set",
        "settings",
        multiple=True,
        callback=options.settings,
        metavar="NAME=VALUE",
        help="Change a setting of the recipe; repeat it.",
    ),
    options.seed,
    options.device,
    options.tasks_dir,
)


@click.group(cls=Group)
def baseline() -> None:
    """Run, tune and apply the reference systems.

    Example: evalkit baseline run
    """


@baseline.command("list")
@options.format_option()
def list_(format: str) -> None:
    """List the recipes.

    Example: evalkit baseline list
    """
    from evalkit.baselines.method import method_of
    from evalkit.baselines.recipes import list_recipes

    rows = []
    for recipe in list_recipes():
        extra = "neural" if method_of(recipe.method).is_neural else "llm" if recipe.method == "llm" else ""
        rows.append([recipe.name, recipe.kind or "any", extra, recipe.description])
    show(["recipe", "kind", "extra", "description"], sorted(rows, key=lambda row: str(row[1])), format)


@baseline.command()
@click.argument("recipe", required=False, shell_complete=options.complete_recipes)
@options.task_option("tasks", "A task; repeat it.  [default: the embedded tasks]", multiple=True)
@options.split
@click.option(
    "-o",
    "--output",
    type=click.Path(allow_dash=True),
    help="The run's file, or - for standard output.  [default: runs/RECIPE-TASK.jsonl]",
)
@click.option("--save", type=click.Path(file_okay=False), help="Keep the model in this folder, for `baseline predict`.")
@click.option(
    "--train-task", shell_complete=options.complete_tasks, help="Train on this task, as in cross-lingual training."
)
@click.option(
    "--unlabelled",
    "unlabelled_file",
    type=click.Path(),
    help="Texts for --set semi=...  [default: what --train-size leaves out]",
)
@click.option(
    "--also", multiple=True, type=click.Path(), help="Your own labelled documents, to add to train; repeat it."
)
@click.option("--offsets-only", is_flag=True, help="Write spans as offsets, so that the run holds no corpus text.")
@_training
@options.layout
def run(
    recipe: str | None,
    tasks: tuple[str, ...],
    split: str,
    output: str | None,
    save: str | None,
    unlabelled_file: str | None,
    offsets_only: bool,
    tasks_dir: tuple[str, ...],
    also: tuple[str, ...],
    **given: object,
) -> None:
    """Make a run with a recipe, or a recipe file. Without one, run the quick recipes.

    Example: evalkit baseline run tfidf-lr --task dadoeval-1a -o run.jsonl
    """
    from evalkit.baselines.run import is_main_process, run_baseline, run_quick
    from evalkit.corpora.layout import LayoutOptions
    from evalkit.corpora.user_files import read_documents
    from evalkit.files.outputs import check_output
    from evalkit.submissions.write import encode_submission, write_submission

    if not recipe and output and (output == "-" or Path(output).suffix):
        raise click.UsageError("Name a recipe to write one file, or give -o a folder for the quick recipes' runs.")
    file = output if recipe and output and not Path(output).is_dir() else None
    check_output(file, [unlabelled_file, recipe, *also])
    layout = cast(LayoutOptions, {name: given.pop(name) for name in LayoutOptions.__annotations__})
    training = cast("Training", given | {"also": also or None, "also_layout": layout})
    if unlabelled_file:
        training["unlabelled"] = read_documents(unlabelled_file, **layout)
    if recipe:
        runs = iter([run_baseline(recipe, tasks, split=split, save=save, tasks_dir=tasks_dir, **training)])
    else:
        runs = run_quick(tasks, split=split, save=save, tasks_dir=tasks_dir, **training)
    paths = []
    for made in runs:
        if not is_main_process():
            continue
        if file == "-":
            click.echo(encode_submission(made, offsets_only=offsets_only), nl=False)
            continue
        path = file or _free_path(Path(output or "runs"), [made.name, *tasks[:1]])
        write_submission(made, path, offsets_only=offsets_only)
        tell(f"Wrote {path}: {len(made.predictions):,} predictions for {', '.join(made.info or ())}.")
        paths.append(str(path))
    if paths and output is None:
        tell(f"Score with: evalkit score {' '.join(paths)}" + ("" if split == "test" else f" --split {split}"))


def _free_path(folder: Path, words: list[str]) -> Path:
    """A name that no earlier run has: it may have taken hours."""
    from itertools import count

    names = (folder / f"{'-'.join(words)}{f'-{n}' if n > 1 else ''}.jsonl" for n in count(1))
    return next(path for path in names if not path.exists())


baseline.add_command(predict)


@baseline.command()
@click.argument("recipe", shell_complete=options.complete_recipes)
@options.task_option(required=True)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), help="The recipe to write, a .toml.  [default: standard output]"
)
@click.option(
    "--trials", type=click.IntRange(1), default=30, help="Settings to try; the first is the recipe as it stands."
)
@click.option("--folds", type=click.IntRange(2), default=5, help="Of the cross-validation.")
@click.option("--passages", is_flag=True, help="Also aim at letter-length passages.")
@_training
def tune(output: str | None, **arguments: Any) -> None:
    """Search a recipe's settings by cross-validation on train, and write a recipe.

    Example: evalkit baseline tune svm-ngrams --task dadoeval-1a -o tuned.toml
    """
    import msgspec

    from evalkit.files.outputs import check_output, write_output
    from evalkit.files.write_table import check_suffix
    from evalkit.scoring.result import figure
    from evalkit.studies.tune import tune

    if output:
        check_suffix(output, [".toml"])
        check_output(output, [arguments["recipe"]])
    found = tune(**arguments)
    content = msgspec.toml.encode(found.recipe)
    write_output(output, content) if output else click.echo(content, nl=False)
    tell(
        f"Cross-validated {found.metric}: {figure(found.metric, found.best)}; "
        f"as it stood, {figure(found.metric, found.before)}."
    )


@baseline.command()
@click.argument("grid", type=click.Path(dir_okay=False))
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False),
    default="sweep",
    help="The folder for the cells, the table and the plot.",
)
@click.option("--jobs", type=click.IntRange(1), default=1, help="Local processes.")
@click.option("--scheduler", help="A Dask scheduler's address, to run there.")
@options.device
@options.format_option()
@options.tasks_dir
@click.pass_context
def sweep(context: click.Context, /, format: str, **arguments: Any) -> None:
    """Run a grid of recipes, models, training sizes and seeds. Run it again to go on after a kill.

    Example: evalkit baseline sweep examples/sweeps/dating.toml -o sweep
    """
    from evalkit.studies.sweep import sweep

    done = sweep(**arguments)
    show(done.header, done.rows, format)
    context.exit(int(bool(done.failures)))


@baseline.command()
@options.task_option(required=True)
@options.question
@click.option(
    "--recipe", default="qa-zero-shot", shell_complete=options.complete_recipes, help="The model that judges."
)
@options.model
@options.train_size
@options.seed
@options.device
@options.format_option()
@options.tasks_dir
def questions(questions: list[tuple[str, str]], format: str, **arguments: Any) -> None:
    """Choose each attribute's question among candidates, by F1 on train.

    Example: evalkit baseline questions --task wills-nl --question "notary=Voor wie verscheen men?" --train-size 50
    """
    from evalkit.studies.questions import Candidate, choose_questions

    if not questions:
        raise click.UsageError("Give the candidates with --question ATTRIBUTE=TEXT.")
    candidates = {attribute: [text for name, text in questions if name == attribute] for attribute, _ in questions}
    show(Candidate._fields, choose_questions(candidates=candidates, **arguments), format, digits=1)
