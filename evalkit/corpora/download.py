"""Fetching a pinned source into memory, from GitHub or from `EVALKIT_MIRROR`. Nothing unverified reaches the cache."""

import os
import time
from pathlib import Path

from evalkit.errors import DataError
from evalkit.files.source import MAX_BYTES, Source, read_source
from evalkit.notices import notify, progress

ORIGIN = "https://github.com"
ATTEMPTS = 4
LONGEST_WAIT = 60  # seconds


def download(path: str) -> Source:
    """The file at `path` under https://github.com."""
    origin = os.environ.get("EVALKIT_MIRROR") or ORIGIN
    if origin.startswith(("http://", "https://")):
        return _over_http(f"{origin.rstrip('/')}/{path}")
    file = Path(origin.removeprefix("file://")).expanduser() / path
    if not file.is_file():
        raise DataError(f"The mirror {origin} (EVALKIT_MIRROR) lacks {path}; copy {ORIGIN}/{path} there.")
    return read_source(file)


def archive_files(path: str) -> dict[str, Source]:
    """The files of a repository's archive, by their paths inside the repository, in order."""
    return {name.partition("/")[2]: member for name, member in sorted(download(path).members().items())}


def _over_http(url: str) -> Source:
    import requests

    shown = url.rpartition("@")[2]  # a mirror's address may hold a password
    cause = ""
    for attempt in range(1, ATTEMPTS + 1):
        wait = 0.25 * 2**attempt
        try:
            with requests.get(url, stream=True, timeout=30) as response:
                if response.ok:
                    content = bytearray()
                    size = response.headers.get("Content-Length", "")
                    with progress(
                        None, "Downloading", total=int(size) if size.isdecimal() else None, unit="B", unit_scale=True
                    ) as bar:
                        for chunk in response.iter_content(1 << 16):
                            content += chunk
                            bar.update(len(chunk))
                            if len(content) > MAX_BYTES:
                                raise DataError(f"{shown} is over the limit of {MAX_BYTES >> 20} MiB.")
                    return Source(shown, bytes(content))
                cause = f"the server answered {response.status_code} {response.reason}"
                if response.status_code != 429 and response.status_code < 500:
                    break
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = min(int(asked), LONGEST_WAIT)
        except requests.RequestException as error:
            cause = f"the connection failed or was cut ({type(error).__name__})"
        if attempt < ATTEMPTS:
            notify(f"{shown}: {cause}; trying again in {wait:g} s.")
            time.sleep(wait)
    raise DataError(
        f"Cannot download {shown}: {cause}. Try again, or set EVALKIT_MIRROR to a folder that holds a copy."
    )
