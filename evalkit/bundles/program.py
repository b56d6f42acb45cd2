"""The scoring program: the kit's own code, that of the plug-ins in use, and the libraries that scoring needs."""

import platform
import subprocess
import sys
from hashlib import sha256
from importlib.metadata import entry_points, version
from pathlib import Path

from evalkit.bundles.archive import Files, files_in
from evalkit.errors import EvalkitError
from evalkit.files.swap import change_folder
from evalkit.notices import notify
from evalkit.places import home
from evalkit.plugins import Group, loaded_plugins

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
LIBRARIES = ("lazy-loader", "lxml", "msgspec", "numpy", "python-calamine", "scipy")

_KIT = Path(__file__).parent.parent
_LINUX = ("manylinux_2_28_x86_64", "manylinux2014_x86_64")
_PLUGIN_GROUPS: tuple[Group, ...] = ("kinds", "metrics")


def program_files() -> Files:
    """Call it once the tasks' kinds and metrics are loaded."""
    files = _source_of(_KIT) | _plugin_files()
    files["evalkit/_data/data_cards/README.md"] = b"A scoring program has no built-in tasks.\n"
    files["score.py"] = files["evalkit/bundles/programs/score.py"]
    files["libraries.txt"] = "".join(f"{pin}\n" for pin in _pins()).encode()
    return files


def wheel_files() -> Files:
    """The libraries for 64-bit Linux, at the versions that are installed here. pip fetches them once."""
    folder = home() / "wheels" / sha256(" ".join([PYTHON, *_pins()]).encode()).hexdigest()[:16]
    if not folder.is_dir():
        notify("Fetching the libraries that the scoring program carries.")
        with change_folder(folder) as draft:
            _download(draft)
    return {f"wheels/{name}": content for name, content in files_in(folder).items()}


def can_run_wheels() -> bool:
    library, release = platform.libc_ver()
    if library != "glibc" or platform.machine() != "x86_64":
        return False
    return [int(number) for number in release.split(".")] >= [2, 28]


def _pins() -> list[str]:
    return [f"{name}=={version(name)}" for name in LIBRARIES]


def _download(folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    command += ["--only-binary=:all:", "--python-version", PYTHON, "--dest", str(folder)]
    command += [f"--platform={tag}" for tag in _LINUX]
    done = subprocess.run([*command, *_pins()], capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise EvalkitError(
            f"pip cannot fetch the scoring program's libraries: {cause}\nTry again with pip and a network, or name an "
            f"image that has Python {PYTHON} and {', '.join(_pins())} with --docker-image."
        )


def _source_of(package: Path) -> Files:
    """A package's code, or a lone module's. No data file goes along, so no task in a checkout can."""
    paths = [package] if package.is_file() else [*package.rglob("*.py"), *package.rglob("*.pyi")]
    return {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}


def _plugin_files() -> Files:
    files: Files = {}
    lines = []
    for group in _PLUGIN_GROUPS:
        lines.append(f"[evalkit.{group}]")
        for point in entry_points(group=f"evalkit.{group}"):
            if point.name in loaded_plugins(group):
                lines.append(f"{point.name} = {point.value}")
                module = sys.modules[point.module.partition(".")[0]]
                files |= _source_of(Path(next(iter(getattr(module, "__path__", [module.__file__])))))
    if files:
        files["plugins-0.dist-info/METADATA"] = b"Metadata-Version: 2.1\nName: plugins\nVersion: 0\n"
        files["plugins-0.dist-info/entry_points.txt"] = "\n".join(lines).encode()
    return files
