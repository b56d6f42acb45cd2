#!/usr/bin/env bash
# Makes the runs of the reference board, and adds them to it: reference_runs.sh BOARD [GROUP]...
# It keeps the runs that BOARD has, so start from a copy of leaderboard/ without its runs/.
set -euo pipefail
board=$1
shift
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
minilm=sentence-transformers/all-MiniLM-L6-v2
multilingual=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

# run NAME RECIPE OPTION...
run() {
  evalkit baseline run "${@:2}" --offsets-only -o "$scratch/run.jsonl.gz"
  evalkit leaderboard add "$board" "$scratch/run.jsonl.gz" --name "$1"
}

classic() {
  for recipe in majority tfidf-lr svm-ngrams; do
    run "" $recipe --task dadoeval-1a --task dadoeval-1b
  done
  run "" majority
  run "" tfidf-lr
  run "" empty --task adverts-en
  run "" empty --task wills-nl
  run "" empty --task directories-fr --task directories-fr-ocr
}
ordinal() {
  for recipe in ordinal-dater ordinal-dater-adapted; do
    run "" $recipe --task=dadoeval-{1,2,3}{a,b} --train-split train-periods
  done
  run "" ordinal-dater
}
sbert() { run "" sbert-entities --task dadoeval-1a --task dadoeval-1b; }
zero_shot() { run roberta-base-squad2 qa-zero-shot --task adverts-en; }
prompted() { run flan-t5-small flan-t5 --task adverts-en --model google/flan-t5-small; }
one_pass() { run "all adverts" qa-one-pass --task adverts-en; }
few_shot() { run "25 adverts" qa-one-pass --task adverts-en --train-size 25; }
same_encoder() {
  run "100 adverts" qa-one-pass-small --task adverts-en --train-size 100
  run "MiniLM, 100 adverts" qa-finetune --task adverts-en --train-size 100 --model $minilm
}
oneie() { run "100 adverts" oneie-style --task adverts-en --train-size 100; }
directories() {
  run MiniLM qa-one-pass --task directories-fr --task directories-fr-ocr --model $multilingual \
    --set learning_rate=2e-4 --set batch=16
}
wills() { run MiniLM qa-one-pass --task wills-nl --model $multilingual --set learning_rate=2e-4; }

for group in ${*:-classic ordinal sbert zero_shot prompted one_pass few_shot same_encoder oneie directories wills}; do
  $group
done
