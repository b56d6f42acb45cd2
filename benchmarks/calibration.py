"""How well a saved extractor's confidences hold on a task's test, before and after calibration: MODEL TASK"""

import sys
from pathlib import Path

from timing import show

import evalkit
from evalkit.baselines.saved import load_model
from evalkit.kinds.qa.confidence import judge
from evalkit.kinds.registry import kind_of
from evalkit.metrics.calibration import calibration_error

model, _, manifest = load_model(Path(sys.argv[1]))
task = evalkit.get_task(sys.argv[2])
documents = evalkit.load_split(task, "test")
rows = []
for name, calibration in (("raw", None), ("calibrated", manifest.calibration)):
    found = kind_of(task).columns(model, task, calibration).find([document.text for document in documents])
    for claims, judged in zip(("values", "no value"), judge(task, documents, found), strict=True):
        near = [one.is_right for one in judged if 0.85 <= one.score < 0.95]
        rows.append([name, claims, len(judged), calibration_error(judged), sum(near) / max(len(near), 1)])
show(["confidences", "of", "n", "calibration error", "right, of those given 0.85 to 0.95"], rows)
