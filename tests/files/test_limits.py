"""Input past a limit is refused within 2 GB of memory, and an archive writes nothing."""

import gzip
import resource
import zipfile
from pathlib import Path

import pytest
from support import cli, gold_run, jsonl, process, write

from evalkit.files.source import MAX_BYTES, MAX_LINE, MAX_MEMBERS, MIB


def refused_in_2_gb(path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)

    return process("score", path, "--task", "years", code=1, preexec_fn=cap, timeout=60).stderr


def test_file_size():
    with Path("run.jsonl").open("wb") as file:
        file.truncate(8 * MAX_BYTES)
    assert "the file is over the limit of 512 MiB" in refused_in_2_gb("run.jsonl")


@pytest.mark.parametrize("line", ['{{"id": "a", "prediction": "{}"}}\n', "a\t{}\n"])
def test_line_length(line):
    run = write("run", line.format("x") + line.format("x" * MAX_LINE))
    assert "run:2: the line is over the limit" in refused_in_2_gb(run)


@pytest.mark.parametrize("before", ["", '{"id": "a", "prediction": 1}\n{"id": '])
def test_nesting(before):
    assert "limit of nesting" in refused_in_2_gb(write("run.jsonl", before + "[" * 200_000))


def test_gzip_bomb():
    run = write("run.gz", gzip.compress(b" " * 16 * MIB) * 256)
    assert "unpacks to is over the limit" in refused_in_2_gb(run)


@pytest.mark.parametrize(
    ("piece", "what"), [(b"a\n", "2,000,000 lines"), (b"a\r", "2,000,000 lines"), (b"a,", "16,000,000 values")]
)
def test_a_small_gzip_of_tiny_pieces(piece, what):
    run = write("run.tsv.gz", gzip.compress(piece * 1_000_000) * 30)
    assert f"over the limit of {what}" in refused_in_2_gb(run)


@pytest.mark.parametrize("member", ["run.jsonl", "xl/workbook.xml"])
def test_zip_bomb(member):
    with (
        zipfile.ZipFile("run.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(member, "w") as f,
    ):
        for _ in range(MAX_BYTES // MIB + 1):
            f.write(b" " * MIB)
    assert "unpacks to is over the limit" in refused_in_2_gb("run.zip")


def test_number_of_members():
    with zipfile.ZipFile("run.zip", "w") as archive:
        for number in range(MAX_MEMBERS + 1):
            archive.writestr(str(number), "")
    assert "over the limit of 200,000 files" in refused_in_2_gb("run.zip")


def test_a_member_that_points_outside_is_only_read(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir("inner")
    with zipfile.ZipFile("run.zip", "w") as archive:
        archive.writestr("../escaped.jsonl", jsonl(gold_run("years")))
    cli("leaderboard", "init", "board", "--task", "years")
    cli("leaderboard", "add", "board", "run.zip", "--team", "a")
    cli("leaderboard", "build", "board")
    assert [path.name for path in tmp_path.iterdir()] == ["inner"] and not list(tmp_path.rglob("escaped*"))
