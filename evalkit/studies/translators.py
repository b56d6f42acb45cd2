"""Where translations come from: a model, or a table that the user brings."""

from collections.abc import Callable, Sequence

from evalkit.baselines.method import require_neural
from evalkit.corpora.sentences import sentence_spans
from evalkit.corpora.user_files import DocumentsLike, Layout, read_collection
from evalkit.errors import FileError, some
from evalkit.files.tables import cell_text

Translator = Callable[[Sequence[str]], list[str]]

LANGUAGES = {"en": "English", "fr": "French", "nl": "Dutch", "de": "German", "it": "Italian", "es": "Spanish"}


def model_translator(name: str, source: str, target: str, device: str) -> Translator:
    """Sentence by sentence, as such models were trained; line breaks stay where they are."""
    require_neural("Translating with a model")
    from evalkit.baselines.neural.generate import Generator

    generate = Generator(name, device)
    is_t5 = generate.model.config.model_type == "t5"  # T5 is told its task; a Marian model knows one pair
    prefix = f"translate {LANGUAGES.get(source, source)} to {LANGUAGES.get(target, target)}: " if is_t5 else ""

    def translate(texts: Sequence[str]) -> list[str]:
        pieces = [[[line[a:b] for a, b in sentence_spans(line)] for line in text.split("\n")] for text in texts]
        distinct = sorted({sentence for lines in pieces for line in lines for sentence in line})
        done = dict(zip(distinct, generate([prefix + sentence for sentence in distinct]), strict=True))
        return ["\n".join(" ".join(done[sentence] for sentence in line) for line in lines) for lines in pieces]

    return translate


def table_translator(table: DocumentsLike, required: Sequence[str], encoding: str) -> Translator:
    """From the columns `text` and `translation`. An answer that the table lacks is searched for as it is."""
    collection = read_collection(table, Layout(encoding=encoding))
    known = {_key(entry.text): cell_text(entry.fields.get("translation")) for entry in collection.entries}
    if lacking := [text for text in required if not known.get(_key(text), "").strip()]:
        raise FileError.at(
            collection.name,
            None,
            f'{len(lacking):,} texts have no "translation" ({some(lacking)}); --template lists them all',
        )
    return lambda texts: [known.get(_key(text)) or text for text in texts]


def _key(text: str) -> str:
    return " ".join(text.removeprefix("'").split())  # spreadsheets change line ends, and we guard formulas with '
