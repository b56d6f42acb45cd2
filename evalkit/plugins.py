"""What other installed packages add, through the entry points `evalkit.kinds`, `evalkit.methods` and `evalkit.metrics`.

Callers look among the built-in names first, since a scan of the entry points would slow every start.
"""

from functools import cache
from typing import TYPE_CHECKING, Literal

from evalkit.errors import EvalkitError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Group = Literal["kinds", "methods", "metrics"]

_loaded: dict[tuple[Group, str], object] = {}


class PluginError(EvalkitError):
    """A plug-in cannot be imported, or does not give what it says."""


@cache
def _entry_points(group: Group) -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=f"evalkit.{group}")}


def plugin_names(group: Group) -> list[str]:
    return sorted(_entry_points(group))


def load_plugin(group: Group, name: str) -> object:
    """The object that one of the `plugin_names` stands for."""
    try:
        _loaded[group, name] = _entry_points(group)[name].load()
    except Exception as error:  # another package's code may raise anything
        raise broken(group, name, f"cannot be imported ({type(error).__name__}: {error})") from error
    return _loaded[group, name]


def loaded_plugins(group: Group) -> dict[str, object]:
    """The plug-ins that this process has used so far."""
    return {name: plugin for (its_group, name), plugin in _loaded.items() if its_group == group}


def broken(group: Group, name: str, fault: str) -> PluginError:
    point = _entry_points(group)[name]
    package = point.dist.name if point.dist else point.module
    return PluginError(f'The plug-in "{name}" ({point.value}, from {package}) {fault}. Mend or uninstall that package.')
