"""Finding kinds and metrics by name: the built-in ones, then those of plug-ins."""

from collections.abc import Iterable
from contextlib import suppress

from evalkit.errors import unknown
from evalkit.kinds.base import Kind
from evalkit.kinds.dating.kind import Dating
from evalkit.kinds.qa.kind import Qa
from evalkit.metrics.base import AnyMetric, Metric
from evalkit.plugins import PluginError, broken, load_plugin, loaded_plugins, plugin_names
from evalkit.tasks.definition import Task

BUILT_IN: dict[str, Kind] = {"qa": Qa(), "dating": Dating()}  # in the order in which a gold file is offered to them


def get_kind(name: str) -> Kind:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name not in plugin_names("kinds"):
        raise unknown("installed kind of task", name, [*BUILT_IN, *plugin_names("kinds")])
    kind = load_plugin("kinds", name)
    if not isinstance(kind, Kind) or kind.name != name:
        raise broken("kinds", name, f'is not an instance of Kind with the name "{name}"')
    return kind


def kind_of(task: Task) -> Kind:
    return get_kind(task.kind)


def kind_metrics(kind: Kind, wanted: Iterable[str] = ()) -> dict[str, AnyMetric]:
    """A kind's own metrics, and the `wanted` ones of plug-ins. A plug-in's kind gets all that are made for it."""
    metrics = dict(kind.metrics)
    if kind.name not in BUILT_IN:
        metrics |= _plugin_metrics(kind)
    for name in wanted:
        if name not in metrics and name in plugin_names("metrics") and _plugin_metric(name).kind == kind.name:
            metrics[name] = _plugin_metric(name)
        if name not in metrics:
            raise unknown(f"{kind.name} metric", name, metrics | _plugin_metrics(kind))
    return metrics


def task_metrics(task: Task) -> dict[str, AnyMetric]:
    """The metrics that a score on this task has."""
    return kind_metrics(kind_of(task), [task.definition.primary])


def check_ranks(name: str, metrics: dict[str, AnyMetric]) -> None:
    """Refuse a metric that has no better and worse."""
    usable = [one for one, metric in metrics.items() if metric.better]
    if name not in usable:
        raise unknown("ranking metric", name, usable)


def metric_in_use(name: str) -> AnyMetric | None:
    """The metric behind a name in a result of this process."""
    for kind in (*BUILT_IN.values(), *loaded_plugins("kinds").values()):
        if isinstance(kind, Kind) and name in kind.metrics:
            return kind.metrics[name]
    metric = loaded_plugins("metrics").get(name)
    return metric if isinstance(metric, Metric) else None


def _plugin_metric(name: str) -> AnyMetric:
    metric = load_plugin("metrics", name)
    if not isinstance(metric, Metric) or not metric.kind:
        raise broken("metrics", name, "is not a Metric that names its `kind`")
    return metric


def _plugin_metrics(kind: Kind) -> dict[str, AnyMetric]:
    metrics = {}
    for name in plugin_names("metrics"):
        with suppress(PluginError):  # it is reported to whoever asks for it by name
            if (metric := _plugin_metric(name)).kind == kind.name:
                metrics[name] = metric
    return metrics
