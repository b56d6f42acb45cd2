"""Zips in memory. The same files give the same bytes."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from evalkit.files.swap import file_names

Files = dict[str, bytes]  # by their paths

_COMPRESSED = (".zip", ".whl", ".png")


def zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            entry.compress_type = zipfile.ZIP_STORED if name.endswith(_COMPRESSED) else zipfile.ZIP_DEFLATED
            archive.writestr(entry, files[name])
    return content.getvalue()


def unzip(content: bytes, folder: Path) -> Path:
    """Only for a zip that the kit has just made."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(folder)
    return folder


def files_in(folder: Path) -> Files:
    return {name: (folder / name).read_bytes() for name in file_names(folder)}
