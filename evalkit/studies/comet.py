"""COMET (Rei et al. 2020) of a translation, by a model that needs no reference.

COMET pins older numpy and transformers than the kit needs, so its own command runs in an environment of its own.
"""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import msgspec

from evalkit.baselines.method import require_extra
from evalkit.errors import ModelError
from evalkit.notices import notify

# It needs pkg_resources, and a Python for which numpy 1 has wheels.
ISOLATED = ["tool", "run", "--python", "3.11", "--with", "setuptools<81", "--from", "unbabel-comet>=2.2.7,<3"]


class _Segment(msgspec.Struct):
    score: float = msgspec.field(name="COMET")


def comet_command() -> list[str]:
    """The user's own `comet-score`, or else one that uv installs apart from the kit."""
    if found := shutil.which("comet-score"):
        return [found]
    require_extra("comet", "COMET", "uv")
    return [sys.executable, "-m", "uv", *ISOLATED, "comet-score"]


def comet_score(translations: Mapping[str, str], model: str, device: str = "auto") -> float:
    """The mean over segments. `translations` maps each text to its translation."""
    pairs = [pair for text, translation in translations.items() for pair in _segments(text, translation)]
    notify(f"Rating {len(pairs):,} segments with COMET, which is downloaded on its first use.")
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "source.txt").write_text("".join(f"{source}\n" for source, _ in pairs), encoding="utf-8")
        (folder / "target.txt").write_text("".join(f"{target}\n" for _, target in pairs), encoding="utf-8")
        arguments = ["-s", str(folder / "source.txt"), "-t", str(folder / "target.txt"), "--model", model]
        arguments += ["--gpus", "0" if device == "cpu" else "1", "--to_json", str(folder / "scores.json")]
        done = subprocess.run([*comet_command(), *arguments, "--only_system"], capture_output=True, check=False)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
            raise ModelError(f"COMET failed with {model}, which may need its licence accepted on the hub: {cause}")
        (segments,) = msgspec.json.decode(
            (folder / "scores.json").read_bytes(), type=dict[str, list[_Segment]]
        ).values()
    return fmean(segment.score for segment in segments)


def _segments(text: str, translation: str) -> list[tuple[str, str]]:
    """Line by line where the translation keeps the lines, since COMET reads only the first 512 tokens of a pair."""
    sources = text.split("\n")
    targets = translation.split("\n")
    pairs = zip(sources, targets, strict=True) if len(sources) == len(targets) else [(text, translation)]
    return [(" ".join(source.split()), " ".join(target.split())) for source, target in pairs if source.strip()]
