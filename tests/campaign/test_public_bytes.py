"""Random campaigns, careless ones among them: whatever the kit agrees to publish holds no secret."""

import io
import json
import random
import re
import zipfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import pytest
from campaign.tables import invented, lines
from support import tree, write

import evalkit
from evalkit.authoring import gate, soundness
from evalkit.authoring.add import add_task
from evalkit.board.board import open_board
from evalkit.board.times import moment_of
from evalkit.bundles import codabench
from evalkit.bundles.rounds import rounds_of

CARELESS = ["keeps ids", "publishes a telling column", "makes a second folder", "makes a second folder of reprints"]
PUBLIC_IN_A_BUNDLE = ("pages/", "public_data.zip", "starting_kit.zip", "competition.yaml")


def corpus(dice):
    splits = dice.choice([None, ["train", "train", "dev", "test", "letters"]])
    rows = invented(dice.randint(50, 70), dice.random(), splits)
    for row in rows:
        row["season"] = f"winter {row['year']}"
    if dice.random() < 0.5:
        rows = [row | {"group": f"volume-{row['year'][:3]}-{row.get('split')}"} for row in rows]
    for row in dice.sample(rows, 3):  # a reprint, which a careless hand has put in train
        rows.append(
            row | {"id": f"{row['id']}b", "text": f"{row['text']} bis"} | ({"split": "train"} if splits else {})
        )
    return rows


def make_tasks(dice, rows, careless):
    columns = ["season"] if careless == CARELESS[1] else dice.choice([[], ["ink"]])
    options = {"step": dice.choice([1, 20]), "keep_ids": careless == CARELESS[0], "public_columns": columns}
    evalkit.new_task("private/diary", "dating", rows, **options)
    if dice.random() < 0.7:
        add_task("private/diary", "places", "qa", questions={"place": "Where?"})
    if "split" in rows[0]:
        add_task("private/diary", "letters", step=50, test="letters")
    if dice.random() < 0.5:
        for row in dice.sample(rows, 4):
            row["text"] += " mended"
        evalkit.new_task("private/diary", None, rows, version="2")
    if careless in CARELESS[2:]:
        change = str.upper if careless == CARELESS[3] else str
        others = [{"id": row["id"], "year": row["year"], "text": change(row["text"]) + "."} for row in rows]
        evalkit.new_task("private/other", "dating", others, shares=(85, 5, 10))


def publish(dice, stage, has_site):
    """Tries every way out of the private folder, and returns the files that the kit has let out."""
    tasks = [task for task in evalkit.list_tasks("private") if not task.is_built_in]
    files = {}
    for folder in Path("private").iterdir():
        with suppress(gate.LeakError):
            evalkit.release_task(folder, f"public/{folder.name}", stage=stage)
    with suppress(gate.LeakError):
        evalkit.init_board("public/board", [task.name for task in tasks], stage=stage, tasks_dir="private")
        board = open_board("public/board", "private")
        chosen = board.tasks[dice.choice(tasks).name]
        bundle = codabench.bundle_files(board, rounds_of(board, chosen, moment_of(None)), "an/image")
        files |= {f"bundle/{name}": data for name, data in bundle.items() if name.startswith(PUBLIC_IN_A_BUNDLE)}
        if has_site:
            first = board.tasks["diary"]
            guess = first.scale.labels[0] if first.definition.step > 1 else 1700
            run = [{"task": "diary", "id": d.id, "prediction": guess} for d in evalkit.load_split(first)]
            evalkit.add_runs("public/board", write("run.jsonl", run), team="Quill", tasks_dir="private")
            evalkit.build_board("public/board", "public/site", tasks_dir="private")
    return unpacked(files | tree("public"))


def unpacked(files):
    whole = {}
    for name, data in files.items():
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                whole |= unpacked({f"{name}/{member}": archive.read(member) for member in archive.namelist()})
        else:
            whole[name] = data.decode(errors="replace")
    return whole


def is_a_constant_run(text):
    """Such a run is right now and then, and tells nothing."""
    return len(set(re.findall(r'"prediction": ?("[^"]*"|\w+)', text))) == 1


def secrets_in(files):
    """By a reading of its own: the private files are taken as JSON, and the public ones as lines of text."""
    hidden_files = [path for part in ("test", "letters") for path in Path("private").glob(f"*/splits/{part}.jsonl")]
    hidden = [line for path in hidden_files for line in lines(path)]
    private = ["src-1", "owner-", "volume-", "winter 1"]
    private += [sha256(path.read_bytes()).hexdigest()[:12] for path in hidden_files]
    found = [f"{name}: {word}" for name, text in files.items() for word in private if word in text]
    public_lines = [(name, line.lower()) for name, text in files.items() for line in text.splitlines()]
    for document in hidden:
        opening = document["text"][:30].lower()
        for name, line in public_lines:
            is_about_it = opening in line or (document["id"] in line and not is_a_constant_run(files[name]))
            if is_about_it and re.search(rf'\b{document["year"]}\b|"(answers|year|earliest|group)"', line):
                found.append(f"{name}: the gold of {document['id']}")
    for name, text in files.items():
        if name.endswith("splits/test.jsonl"):
            order = [sha256(json.loads(line)["id"].encode()).hexdigest() for line in text.splitlines()]
            found += [f"{name}: its order"] * (order != sorted(order))
    return found


def campaign(seed, careless=None, has_site=False):
    """The public files, and the secrets in them."""
    dice = random.Random(seed)
    rows = corpus(dice)
    try:
        make_tasks(dice, rows, careless)
    except gate.LeakError:
        return {}, []
    files = publish(dice, "train" if seed % 3 == 1 else "test", has_site)
    return files, secrets_in(files)


@pytest.mark.parametrize("seed", range(12))
def test_a_campaign_is_published_without_its_secrets(seed):
    files, secrets = campaign(seed, has_site=seed % 6 == 0)
    assert not secrets
    expected = {"diary", "board", "bundle"} | ({"site"} if seed % 6 == 0 else set())
    assert {name.split("/")[0] for name in files} == expected


@pytest.mark.parametrize("careless", CARELESS)
@pytest.mark.parametrize("seed", range(3))
def test_a_careless_campaign_publishes_no_secret(seed, careless):
    assert not campaign(seed, careless)[1]


@pytest.mark.parametrize("careless", CARELESS)
def test_without_the_gate_it_would(careless, monkeypatch):
    monkeypatch.setattr(gate, "find_leaks", lambda *_: [])
    monkeypatch.setattr(soundness, "own_leaks", lambda *_: [])
    assert any("the gold of" in secret for secret in campaign(0, careless)[1])
