"""Notices and progress. Both go to standard error; silence the `evalkit` logger to silence them."""

from collections.abc import Iterable
from typing import Any

from evalkit.errors import printable


def notify(message: str) -> None:
    import logging

    logging.getLogger("evalkit").warning(printable(message))


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> Any:
    """A progress bar, drawn on a terminal only."""
    from tqdm import tqdm

    return tqdm(items, desc=label, disable=None, leave=False, **options)
