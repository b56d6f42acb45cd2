import pytest

import evalkit


@pytest.fixture(scope="session")
def finder(private, tmp_path_factory):
    """A saved extractor of ships, masters and cargoes."""
    folder = tmp_path_factory.mktemp("finder") / "model"
    evalkit.run_baseline("qa-crf", "ships", save=folder)
    return folder


@pytest.fixture(scope="session")
def dater(private, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dater") / "model"
    evalkit.run_baseline("ordinal-dater", "years", save=folder)
    return folder
