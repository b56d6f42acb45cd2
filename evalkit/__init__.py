"""A shared-task evaluation kit and leaderboard for historical NLP.

Each name is imported when it is first used, so that scoring never waits for scikit-learn or torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_MODULES = {
    "authoring.check": ["check_task"],
    "authoring.new": ["new_task"],
    "authoring.release": ["release_task"],
    "baselines.apply": ["predict"],
    "baselines.recipes": ["list_recipes"],
    "baselines.run": ["run_baseline"],
    "board.build": ["build_board", "check_board", "verify_board"],
    "board.demo": ["demo"],
    "board.entries": ["add_runs"],
    "board.rules": ["init_board"],
    "corpora.exchange": ["export_data", "import_data"],
    "corpora.store": ["fetch_data", "load_split"],
    "corpora.user_files": ["read_documents"],
    "errors": ["DataError", "EvalkitError", "FileError", "ModelError", "UsageError"],
    "scoring.compare": ["Comparison", "compare"],
    "scoring.report": ["report"],
    "scoring.result": ["Result"],
    "scoring.score": ["Scorer", "score"],
    "studies.agreement": ["agreement"],
    "studies.perplexity": ["pseudo_perplexity"],
    "studies.questions": ["choose_questions"],
    "studies.stats": ["corpus_stats"],
    "studies.sweep": ["sweep"],
    "studies.translate": ["translate_task"],
    "studies.tune": ["cross_validate", "tune"],
    "submissions.read": ["read_submission"],
    "submissions.validate": ["validate"],
    "submissions.write": ["write_submission"],
    "tasks.definition": ["Task"],
    "tasks.document": ["Document", "Span"],
    "tasks.registry": ["get_task", "list_tasks"],
    "tasks.submission": ["Submission"],
}

if TYPE_CHECKING:
    from evalkit.authoring.check import check_task as check_task
    from evalkit.authoring.new import new_task as new_task
    from evalkit.authoring.release import release_task as release_task
    from evalkit.baselines.apply import predict as predict
    from evalkit.baselines.recipes import list_recipes as list_recipes
    from evalkit.baselines.run import run_baseline as run_baseline
    from evalkit.board.build import build_board as build_board
    from evalkit.board.build import check_board as check_board
    from evalkit.board.build import verify_board as verify_board
    from evalkit.board.demo import demo as demo
    from evalkit.board.entries import add_runs as add_runs
    from evalkit.board.rules import init_board as init_board
    from evalkit.corpora.exchange import export_data as export_data
    from evalkit.corpora.exchange import import_data as import_data
    from evalkit.corpora.store import fetch_data as fetch_data
    from evalkit.corpora.store import load_split as load_split
    from evalkit.corpora.user_files import read_documents as read_documents
    from evalkit.errors import DataError as DataError
    from evalkit.errors import EvalkitError as EvalkitError
    from evalkit.errors import FileError as FileError
    from evalkit.errors import ModelError as ModelError
    from evalkit.errors import UsageError as UsageError
    from evalkit.scoring.compare import Comparison as Comparison
    from evalkit.scoring.compare import compare as compare
    from evalkit.scoring.report import report as report
    from evalkit.scoring.result import Result as Result
    from evalkit.scoring.score import Scorer as Scorer
    from evalkit.scoring.score import score as score
    from evalkit.studies.agreement import agreement as agreement
    from evalkit.studies.perplexity import pseudo_perplexity as pseudo_perplexity
    from evalkit.studies.questions import choose_questions as choose_questions
    from evalkit.studies.stats import corpus_stats as corpus_stats
    from evalkit.studies.sweep import sweep as sweep
    from evalkit.studies.translate import translate_task as translate_task
    from evalkit.studies.tune import cross_validate as cross_validate
    from evalkit.studies.tune import tune as tune
    from evalkit.submissions.read import read_submission as read_submission
    from evalkit.submissions.validate import validate as validate
    from evalkit.submissions.write import write_submission as write_submission
    from evalkit.tasks.definition import Task as Task
    from evalkit.tasks.document import Document as Document
    from evalkit.tasks.document import Span as Span
    from evalkit.tasks.registry import get_task as get_task
    from evalkit.tasks.registry import list_tasks as list_tasks
    from evalkit.tasks.submission import Submission as Submission
else:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"evalkit.{module}"), name)
        raise AttributeError(f"module 'evalkit' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(name for names in _MODULES.values() for name in names)
