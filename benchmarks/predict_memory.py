"""`baseline predict` on more and more documents: its CPU time and its peak memory."""

import csv
import json
from pathlib import Path

from timing import EVALKIT, cost, scratch, show

import evalkit

with scratch():
    evalkit.run_baseline("qa-crf", "logbook-en", save="finder")
    texts = [document.text for document in evalkit.load_split("logbook-en", "test")]
    rows = []
    for name, count in (("a.csv", 10_000), ("b.csv", 100_000), ("c.jsonl", 100_000)):
        records = ({"id": n, "text": f"{texts[n % len(texts)]} Entry {n}."} for n in range(count))
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            if name.endswith(".csv"):
                csv.writer(file).writerows([["id", "text"], *map(dict.values, records)])
            else:
                file.writelines(json.dumps(record) + "\n" for record in records)
        used = cost(EVALKIT, "baseline", "predict", "finder", name, "-o", f"found-{name}")
        rows.append([Path(name).suffix, f"{count:,}", used.cpu_seconds, int(used.megabytes)])
    show(["format", "documents", "CPU s", "MB"], rows)
