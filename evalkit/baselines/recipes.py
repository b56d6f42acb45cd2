"""Recipes: a method with its settings, its citation, and the published figures that it reproduces."""

from pathlib import Path
from typing import Any

import msgspec

from evalkit.errors import UsageError, unknown
from evalkit.files.stored import read_stored
from evalkit.places import bundled


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """A file in `baselines/`, or the user's own. With `extends`, it holds only what differs from that recipe."""

    format: int
    name: str
    description: str = ""
    extends: str | None = None
    method: str = ""
    kind: str | None = None
    quick: bool = False  # run by a bare `baseline run` and by the demo
    citation: str = ""
    departures: str = ""
    published: dict[str, float] = {}
    models: dict[str, str] = {}  # by language; `other` serves the rest
    settings: dict[str, Any] = {}
    search: dict[str, tuple[float, float]] = {}  # the ranges in which `baseline tune` looks

    def model_for(self, language: str) -> str:
        return self.models.get(language) or self.models.get("other", "")


def list_recipes() -> list[Recipe]:
    return [get_recipe(path) for path in sorted(bundled("baselines").glob("*.toml"))]


def get_recipe(recipe: str | Path | Recipe) -> Recipe:
    """A built-in recipe by its name, or a recipe file."""
    if isinstance(recipe, Recipe):
        return recipe
    known = {path.stem: path for path in sorted(bundled("baselines").glob("*.toml"))}
    if not str(recipe).endswith(".toml") and recipe not in known:
        raise unknown("recipe", str(recipe), known)
    found = read_stored(known.get(str(recipe), Path(recipe)), Recipe)
    if found.extends is None:
        return found
    if found.extends not in known:
        raise UsageError(f"{recipe}: `extends` must name a built-in recipe. {unknown('recipe', found.extends, known)}")
    base = get_recipe(found.extends)
    inherited = msgspec.structs.replace(base, published={}, quick=False)
    merged = msgspec.to_builtins(inherited) | msgspec.to_builtins(found) | {"settings": base.settings | found.settings}
    return msgspec.convert(merged, Recipe)
