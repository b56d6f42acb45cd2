"""Recipes: a method with its settings, its citation, and the published figures that it reproduces."""

import os
from pathlib import Path

import msgspec

from evalkit.baselines.method import method_module
from evalkit.errors import UsageError, unknown
from evalkit.files.source import PathLike
from evalkit.files.stored import format_of, read_stored
from evalkit.notices import notify
from evalkit.places import bundled
from evalkit.plugins import PluginError, plugin_names
from evalkit.tasks.submission import SettingsTable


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
    settings: SettingsTable = {}
    search: dict[str, tuple[float, float]] = {}  # the ranges in which `baseline tune` looks

    def model_for(self, language: str) -> str:
        return self.models.get(language) or self.models.get("other", "")


def list_recipes() -> list[Recipe]:
    """The built-in recipes, then one for each method that a plug-in adds."""
    recipes = [get_recipe(name) for name in _built_in()]
    for name in plugin_names("methods"):
        try:
            recipes += [] if name in _built_in() else [_plugin_recipe(name)]
        except PluginError as error:
            notify(str(error))
    return recipes


def get_recipe(recipe: PathLike | Recipe) -> Recipe:
    """A recipe file, or a recipe by its name."""
    if isinstance(recipe, Recipe):
        return recipe
    if not isinstance(recipe, str | os.PathLike):
        raise UsageError(f"{type(recipe).__name__} is no recipe; for an estimator, use `folds` and `sklearn_scorer`.")
    name = os.fspath(recipe)
    found = read_stored(Path(name), Recipe) if name.endswith(".toml") else _named(name)
    if found.extends is None:
        return found
    if found.extends.endswith(".toml"):
        raise UsageError(f"{name}: `extends` must name a recipe of `evalkit baseline list`, and no file.")
    return _extended(get_recipe(found.extends), found)


def _built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("baselines").glob("*.toml"))}


def _named(name: str) -> Recipe:
    if name in _built_in():
        return read_stored(_built_in()[name], Recipe)
    if name not in plugin_names("methods"):
        raise unknown("recipe", name, [*_built_in(), *plugin_names("methods")])
    return _plugin_recipe(name)


def _plugin_recipe(name: str) -> Recipe:
    """A plug-in's method, with the defaults of its `Settings`."""
    module = method_module(name)
    description = (module.__doc__ or "").strip().partition("\n")[0]
    kind = getattr(module, "KIND", None)
    return Recipe(format=format_of(Recipe), name=name, description=description, method=name, kind=kind)


def _extended(base: Recipe, child: Recipe) -> Recipe:
    """Tables are merged. Published figures are the parent's alone, and another method inherits no setting it lacks."""
    inherited = msgspec.structs.replace(base, published={}, quick=False)
    merged = msgspec.to_builtins(inherited) | msgspec.to_builtins(child)
    settings, search = base.settings, base.search
    if child.method not in ("", base.method):
        known = method_module(child.method).Settings.__struct_fields__
        settings = {name: value for name, value in settings.items() if name in known}
        search = {name: bounds for name, bounds in search.items() if name in known}
    merged["settings"] = settings | child.settings
    merged["search"] = search | child.search
    merged["models"] = base.models | child.models
    return msgspec.convert(merged, Recipe)
