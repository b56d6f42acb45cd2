#!/usr/bin/env bash
# Stores what a release writes, in the folder given: `make.sh tests/released/0.1.0`, with that release's `evalkit`,
# and its `python` with the neural extra. A stored folder is never made again or edited.
set -euo pipefail
log=$(cd "$(dirname "$0")/../.." && pwd)/examples/campaign/harbour.csv
mkdir "$1" && cd "$1"
export EVALKIT_TASKS=private HF_HUB_OFFLINE=1
awk 'NR % 3 == 1' "$log" > log.csv
awk 'NR % 24 == 1' "$log" > documents.csv
mkdir expected

evalkit task new private/harbour --kind dating --from log.csv --slices 50
evalkit task new private/ships --kind qa --from log.csv --question "ship=Which ship is it?" --question "cargo=What does she carry?"
evalkit task new private/years --kind dating --from log.csv
evalkit baseline run tfidf-lr --task years -o runs/years.jsonl
evalkit score runs/years.jsonl --format json > expected/years-version-1.json
sed -E 's/,180([0-9])-/,181\1-/' log.csv > corrected.csv
evalkit task new private/years --kind dating --from corrected.csv --version 2
evalkit task release private/harbour -o release

python - <<'PYTHON'
import re, torch, transformers
from pathlib import Path
words = sorted(set(re.findall(r"[a-z]+|[.,:?]", Path("log.csv").read_text().lower() + " which what ?")))
Path("tiny").mkdir()
Path("tiny/vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]))
transformers.BertTokenizerFast.from_pretrained("tiny", model_max_length=64).save_pretrained("tiny")
torch.manual_seed(0)
config = transformers.BertConfig(
    vocab_size=len(words) + 5, hidden_size=24, num_hidden_layers=1, num_attention_heads=2, intermediate_size=48,
    max_position_embeddings=64, hidden_dropout_prob=0.0, initializer_range=0.1,
)
transformers.BertModel(config).save_pretrained("tiny")
PYTHON
for recipe in qa-one-pass qa-finetune; do
    evalkit baseline run $recipe --task ships --model tiny --device cpu --save models/$recipe -o runs/$recipe.jsonl \
        --set epochs=15 --set min_steps=0 --set batch=8 --set learning_rate=0.005 --set head_rate=0.01 \
        --set freeze_embeddings=false --set length=60
done
evalkit baseline run ordinal-dater --task harbour --train-size 24 --save models/ordinal-dater -o runs/ordinal-dater.jsonl
evalkit baseline run tfidf-lr --task harbour -o runs/tfidf-lr.jsonl
evalkit baseline run majority --task harbour -o runs/majority.jsonl
for model in models/*; do
    evalkit baseline predict "$model" documents.csv -o "expected/$(basename "$model").jsonl"
done
evalkit score runs/*.jsonl --format json > expected/scores.json

evalkit leaderboard init board --task harbour --task ships --title "The harbour log" --deadline "2020-06-01 23:59 AoE"
evalkit leaderboard add board runs/ordinal-dater.jsonl --team Quill --submitted 2020-05-01T12:00:00Z
evalkit leaderboard add board runs/qa-one-pass.jsonl --team Quill --submitted 2020-05-02T12:00:00Z
evalkit leaderboard add board runs/qa-finetune.jsonl --team Lantern --submitted 2020-05-03T12:00:00Z
evalkit leaderboard add board runs/tfidf-lr.jsonl --team Compass --submitted 2020-06-05T12:00:00Z
evalkit leaderboard add board runs/majority.jsonl --submitted 2020-04-01T12:00:00Z
evalkit data export --task harbour --format tsv | awk -F'\t' -v OFS='\t' 'NR % 4 == 0 { $NF = "1850-1899" } 1' > lantern.tsv
evalkit leaderboard add board lantern.tsv --task harbour --team Lantern --submitted 2020-05-04T12:00:00Z
evalkit leaderboard build board -o site

printf 'format = 1\n\n[[grid]]\ntask = "harbour"\nrecipes = ["majority", "tfidf-lr"]\ntrain_sizes = [20, "all"]\n' > grid.toml
evalkit baseline sweep grid.toml -o sweep
rm -r tiny corrected.csv lantern.tsv board/runs/.lock
