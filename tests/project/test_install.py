"""The kit outside its checkout: from a wheel and from a git URL, without the neural extra and then with it."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from support import ROOT

pytestmark = pytest.mark.install

GIT = "git+" + ROOT.as_uri().replace("file://", "file://localhost")  # older pips need the host


def run(*command, code=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The scripts of a new environment, which has the wheel."""
    folder = tmp_path_factory.mktemp("install")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT)
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-compile", *folder.glob("*.whl"))
    return folder / "bin"


def test_the_demo_from_a_wheel(scripts, fresh_home):
    output = run(scripts / "evalkit", "demo")
    assert "sotu-year" in output and "logbook-en" in output and Path("evalkit-demo/site/index.html").is_file()


@pytest.mark.data
def test_dadoeval_from_a_wheel(scripts):
    run(scripts / "evalkit", "baseline", "run", "tfidf-lr", "--task", "dadoeval-1a", "-o", "run.jsonl")
    assert "0.827" in run(scripts / "evalkit", "score", "run.jsonl")


def test_the_neural_extra_from_git_and_from_a_wheel(scripts, tiny):
    command = [scripts / "evalkit", "baseline", "run", "qa-zero-shot", "--task", "ships", "--model", tiny.qa]
    for extra in ("", "[neural]"):
        for source in (GIT, next(scripts.parent.glob("*.whl")).as_uri()):
            run(scripts / "pip", "uninstall", "-y", "historical-evalkit")
            torch = [f"torch=={version('torch').partition('+')[0]}"] * bool(extra)
            run(scripts / "pip", "install", "--no-compile", *torch, f"historical-evalkit{extra} @ {source}")
            assert ("Wrote" if extra else 'pip install ".[neural]"') in run(*command, code=0 if extra else 1)
