"""Where translations come from: a model, or a table that the user brings."""

import re
from collections.abc import Callable, Sequence

from evalkit.baselines.method import require_neural
from evalkit.corpora.sentences import sentences
from evalkit.corpora.user_files import DocumentsLike, Layout, read_collection
from evalkit.errors import FileError, some
from evalkit.files.tables import cell_text

Translator = Callable[[Sequence[str]], list[str]]

LANGUAGES = {"en": "English", "fr": "French", "nl": "Dutch", "de": "German", "it": "Italian", "es": "Spanish"}
LONGEST_PIECE = 256  # tokens


def model_translator(name: str, source: str, target: str, device: str) -> Translator:
    """Sentence by sentence, as such models were trained."""
    require_neural("Translating with a model")
    from evalkit.baselines.neural.generate import Generator

    generate = Generator(name, device)
    prefix = ""
    if generate.model.config.model_type == "t5":  # T5 is told its task; a Marian model knows one pair
        prefix = f"translate {LANGUAGES.get(source, source)} to {LANGUAGES.get(target, target)}: "
    room = min(generate.positions // 2, LONGEST_PIECE)  # the translation needs positions too, and may be longer

    def fits(piece: str) -> bool:
        return len(generate.tokenizer(prefix + piece, verbose=False)["input_ids"]) <= room

    return by_sentence(lambda pieces: generate([prefix + piece for piece in pieces]), fits)


def by_sentence(translate_pieces: Translator, fits: Callable[[str], bool]) -> Translator:
    """Line breaks stay where they are. A sentence that does not fit, as in OCR without full stops, goes in parts."""

    def pieces_of(line: str) -> list[str]:
        return [piece for sentence in sentences(line) for piece in _parts(sentence, fits)]

    def translate(texts: Sequence[str]) -> list[str]:
        pieces = {line: pieces_of(line) for text in texts for line in text.split("\n")}
        distinct = sorted({piece for line in pieces.values() for piece in line})
        done = dict(zip(distinct, translate_pieces(distinct), strict=True))
        lines = {line: " ".join(done[piece] for piece in parts) for line, parts in pieces.items()}
        return ["\n".join(lines[line] for line in text.split("\n")) for text in texts]

    return translate


def _parts(sentence: str, fits: Callable[[str], bool]) -> list[str]:
    """Halved until each part fits: after a comma or the like near the middle, or else at a space."""
    if len(sentence) < 2 or fits(sentence):
        return [sentence]
    middle = len(sentence) // 2
    cut = middle
    for gap in (r"[,;:]\s", r"\s"):
        near = [found.end() for found in re.finditer(gap, sentence) if abs(found.end() - middle) < middle / 2]
        if near:
            cut = min(near, key=lambda place: abs(place - middle))
            break
    halves = (sentence[:cut].strip(), sentence[cut:].strip())
    return [part for half in halves if half for part in _parts(half, fits)]


def table_translator(table: DocumentsLike, required: Sequence[str], encoding: str) -> Translator:
    """From the columns `text` and `translation`. An answer that the table lacks is searched for as it is."""
    collection = read_collection(table, Layout(encoding=encoding))
    known = {_key(entry.text): cell_text(entry.fields.get("translation")) for entry in collection.entries}
    if lacking := [text for text in required if not known.get(_key(text), "").strip()]:
        fault = f'{len(lacking):,} texts have no "translation" ({some(lacking)}); --template lists them all'
        raise FileError.at(collection.name, None, fault)
    return lambda texts: [known.get(_key(text)) or text for text in texts]


def _key(text: str) -> str:
    return " ".join(text.removeprefix("'").split())  # spreadsheets change line ends, and we guard formulas with '
