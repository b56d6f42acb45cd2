"""Every test runs in an empty folder, with a cache of its own session, and with the invented harbour tasks at hand."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import HARBOUR

import evalkit

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

os.environ |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}  # before any test module imports torch

MIRROR = os.environ.get("EVALKIT_MIRROR") and Path(os.environ["EVALKIT_MIRROR"]).resolve()
PERIODS = {"Class1": (1800, 1849), "Class2": (1850, 1899), "Class3": (1900, 1949)}


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("data") and not MIRROR:
            item.add_marker(pytest.mark.skip(reason="needs EVALKIT_MIRROR"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("EVALKIT_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped under EVALKIT_NO_SKIPS: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private(tmp_path_factory):
    """The folder of the harbour tasks, with their gold."""
    home, folder = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("private")
    os.environ |= {"EVALKIT_HOME": str(home), "EVALKIT_MIRROR": str(MIRROR or home), "EVALKIT_TASKS": str(folder)}
    evalkit.new_task(folder / "periods", "dating", HARBOUR, periods=PERIODS)
    evalkit.new_task(folder / "slices", "dating", HARBOUR, step=50)
    evalkit.new_task(folder / "years", "dating", HARBOUR)
    evalkit.new_task(folder / "ships", "qa", HARBOUR)
    return folder


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fresh_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALKIT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def reference():
    """Runs with the official scorers' output, in a folder beside the mirror."""
    if not (MIRROR.parent / "reference").is_dir():
        pytest.skip("needs the folder `reference` beside the mirror")
    return MIRROR.parent / "reference"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders of tiny models with random weights: `encoder`, `masked`, `qa` and `t5`."""
    pytest.importorskip("torch")
    from tiny_models import make_models

    return make_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)
