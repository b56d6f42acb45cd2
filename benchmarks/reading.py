"""Do time and memory grow in step with a corpus? Each case runs in a process of its own, on invented entries.

pandas is shown for scale: it parses the same table, and checks and labels nothing.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import show

WORDS = ["tide", "wind", "quay", "brig", "fog", "pilot", "cargo", "harbour", "anchor", "calm", "the", "of", "and"]
SHIPS = ["Tern", "Wren", "Curlew", "Sea Holly"]
TEI = (
    '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><profileDesc><creation><date when="{date}"/></creation>'
    "</profileDesc></teiHeader><text><body><p>{text}<note>A note.</note></p></body></text></TEI>"
)

READ = "from evalkit.corpora.user_files import *; c = read_collection(path, Layout())"
PROGRAMS = {
    "stream": "from evalkit.corpora.user_files import *; sum(1 for _ in iter_documents(path, Layout()))",
    "dates": f"{READ}; from evalkit.kinds.dating.labels import dated_documents; dated_documents(c)",
    "spans": f"{READ}; from evalkit.kinds.qa.labels import answered_documents; answered_documents(c)",
    "pandas": "import pandas; getattr(pandas, 'read_' + {'csv': 'csv', 'lsx': 'excel'}[path[-3:]])(path)",
}
MEASURE = (
    "; import re, time; peak = re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]"
    "; print(time.process_time(), int(peak) / 1024)"
)


def entries(count: int) -> pd.DataFrame:
    """Of 100 words each."""
    chance = random.Random(0)
    rows = []
    for number in range(count):
        ship = chance.choice(SHIPS)
        text = f"{' '.join(chance.choices(WORDS, k=50))}, {ship} {' '.join(chance.choices(WORDS, k=49))}."
        date = f"{chance.randint(1750, 1900)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        rows.append({"id": f"d{number}", "date": date, "text": text, "ship": ship})
    return pd.DataFrame(rows)


def make(folder: Path, form: str, count: int) -> Path:
    frame = entries(count)
    path = folder / f"{count}.{form}"
    if form == "csv":
        frame.to_csv(path, index=False)
    elif form == "xlsx":
        frame.to_excel(path, index=False)
    elif form == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        path.mkdir()
        for row in frame.to_dict("records"):
            (path / f"{row['id']}.xml").write_text(TEI.format(**row))
    return path


def measure(program: str, path: Path) -> list[str]:
    code = f"path = {json.dumps(str(path))}; {PROGRAMS[program]}{MEASURE}"
    seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
    return [f"{seconds:.2f}", f"{peak:.0f}"]


def main() -> None:
    cases = {"csv": list(PROGRAMS), "jsonl": ["stream", "dates"], "xlsx": ["dates", "pandas"], "tei": ["dates"]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forms", nargs="*", default=list(cases))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for form in parser.parse_args().forms:
            counts = (1000, 10_000) if form == "tei" else (10_000, 100_000)
            paths = [make(Path(folder), form, count) for count in counts]
            for program in cases[form]:
                for count, path in zip(counts, paths, strict=True):
                    rows.append([form, program, f"{count:,}", *measure(program, path)])
    show(["input", "work", "documents", "CPU seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
