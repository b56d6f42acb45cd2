"""Where the kit's own data and the user's cache are."""

import os
from pathlib import Path


def bundled(name: str) -> Path:
    """The folder `baselines`, `schemas` or `data_cards`: in the checkout, or inside the installed package."""
    package = Path(__file__).parent
    return package.parent / name if not (package / "_data").is_dir() else package / "_data" / name


def home() -> Path:
    """The folder for fetched and imported data: `EVALKIT_HOME`, or the user's cache."""
    if chosen := os.environ.get("EVALKIT_HOME"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("historical-evalkit")
