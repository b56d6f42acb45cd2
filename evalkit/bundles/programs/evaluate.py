"""EvalAI's way in. Its workers have Python 3.9 at most, so this file keeps to 3.7 and starts `score.py` in a newer one.

uv fetches that Python and the libraries on first use. EVALKIT_PYTHON names a Python that has them already.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


class RunNotScored(Exception):
    """EvalAI fails the submission, and shows the participant this message."""


def evaluate(
    test_annotation_file: str, user_annotation_file: str, phase_codename: str, **kwargs: object
) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        reference = Path(scratch, "reference")
        with zipfile.ZipFile(test_annotation_file) as archive:
            archive.extractall(reference)
        is_sealed = json.loads((reference / "scoring.json").read_bytes())["is_sealed"]
        command = [*_python(), "-I", str(HERE / "score.py"), str(reference), user_annotation_file, scratch]
        environment = dict(os.environ, EVALKIT_HOME=scratch)
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=environment)
        if done.returncode:
            raise RunNotScored(f"\n{done.stderr.strip()}")
        scores = json.loads(Path(scratch, "scores.json").read_bytes())
    print(done.stdout, end="")
    return {"result": [{phase_codename: scores}], "submission_result": {} if is_sealed else scores}


def _python() -> list[str]:
    if os.environ.get("EVALKIT_PYTHON"):
        return [os.environ["EVALKIT_PYTHON"]]
    uv = [sys.executable, "-m", "uv", "run", "--quiet", "--no-project"]
    version = (HERE / "python-version.txt").read_text().strip()
    return [*uv, "--python", version, "--with-requirements", str(HERE / "libraries.txt"), "python"]
