"""Novels by unseen authors, with no groups given: the error in years, and how often the 80% ranges hold.

FOLDER holds the TEI files of a collection of the European Literary Text Collection, such as `level1` of
github.com/COST-ELTeC/ELTeC-eng. The authors are dealt into folds, and each fold is dated by a model of the others.
"""

import argparse
import dataclasses
import re
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from timing import show

import evalkit
from evalkit.baselines.dating import ordinal
from evalkit.baselines.method import Job, checked_settings
from evalkit.baselines.recipes import get_recipe
from evalkit.corpora.formats.tei import body_text
from evalkit.files.safe_xml import parse_xml
from evalkit.files.source import read_source
from evalkit.tasks.document import Document, hashed

FOLDS, WORDS, TESTED = 4, 300, 10


class Novel(NamedTuple):
    name: str
    author: str
    year: int
    words: list[str]

    def passages(self, count):
        """Spread evenly over the book."""
        starts = [(2 * n + 1) * (len(self.words) - WORDS) // (2 * count) for n in range(count)]
        return [Document(f"{self.name}-{n}", " ".join(self.words[n : n + WORDS]), self.year) for n in starts]


def read_novels(folder):
    """Those whose first edition has a year."""
    novels = []
    for path in sorted(folder.glob("*.xml")):
        root = parse_xml(read_source(path))
        author = "".join(root.find(".//{*}titleStmt/{*}author").itertext()).split("(")[0]
        dates = root.findall(".//{*}bibl[@type='firstEdition']//{*}date")
        if years := re.findall(r"1[89]\d\d", " ".join("".join(date.itertext()) for date in dates)):
            novels.append(Novel(path.stem, " ".join(author.split()), int(years[0]), body_text(root).split()))
    return novels


def author_folds(novels, passages):
    """For each fold, training passages without a group, and passages by the other authors."""
    authors = sorted({novel.author for novel in novels}, key=hashed)
    for fold in range(FOLDS):
        unseen = authors[fold::FOLDS]
        train = [one for novel in novels if novel.author not in unseen for one in novel.passages(passages)]
        yield train, [one for novel in novels if novel.author in unseen for one in novel.passages(TESTED)]


def measure(novels, passages):
    settings = checked_settings("ordinal-dater", get_recipe("ordinal-dater").settings)
    rows = []
    for train, test in author_folds(novels, passages):
        years = (min(novel.year for novel in novels), max(novel.year for novel in novels))
        model = ordinal.train(Job(task_of(years), settings, train=train))
        median = np.median([document.year for document in train])
        for document, dating in zip(test, model.date([document.text for document in test]), strict=True):
            held = dating.earliest <= document.year <= dating.latest
            width = dating.latest - dating.earliest + 1
            rows.append([abs(median - document.year), abs(dating.year - document.year), width, held])
    constant, error, width, held = np.mean(rows, axis=0)
    return [passages, f"{constant:.1f}", f"{error:.1f}", f"{width:.0f}", f"{held:.1%}"]


def task_of(years):
    """A task of single years over this span."""
    task = evalkit.get_task("sotu-year")
    return dataclasses.replace(task, definition=msgspec.structs.replace(task.definition, years=years))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--passages", type=int, nargs="+", default=[1, 5, 20], help="training passages of each novel")
    options = parser.parse_args()
    found = read_novels(options.folder)
    print(f"{len(found)} novels by {len({novel.author for novel in found})} authors")
    header = ["training passages a novel", "median year, error", "ordinal-dater, error", "range, years", "range holds"]
    show(header, [measure(found, count) for count in options.passages])
