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
  for recipe in majority median-year tfidf-lr; do
    run "" $recipe --task sotu-decade --task sotu-year
  done
  run "" empty --task adverts-en@1
  run "" empty --task wills-nl@1
  run "" empty --task directories-fr@1 --task directories-fr-ocr@1
}
ordinal() {
  run "" ordinal-dater --task=dadoeval-{1,2,3}{a,b} --train-split train-periods
  run "" ordinal-dater --task sotu-decade --task sotu-year
}
schnitzler() {
  for recipe in majority median-year tfidf-lr svm-ngrams sbert-entities ordinal-dater; do
    run "" $recipe --task=schnitzler-{1,2,3}{a,b}
  done
}
crf() {
  run "" qa-crf --task adverts-en@1
  run "" qa-crf --task directories-fr@1 --task directories-fr-ocr@1
  run "" qa-crf --task wills-nl@1
}
frozen() {
  run "all adverts" qa-one-pass-frozen --task adverts-en@1
  run "25 adverts" qa-one-pass-frozen --task adverts-en@1 --train-size 25
  run "mBERT, 4 layers" qa-one-pass-frozen --task wills-nl@1 --set layers=4
}
sbert() { run "" sbert-entities --task dadoeval-1a --task dadoeval-1b; }
zero_shot() { run roberta-base-squad2 qa-zero-shot --set int8=false --task adverts-en@1; }
prompted() { run flan-t5-small flan-t5 --task adverts-en@1 --model google/flan-t5-small; }
one_pass() { run "all adverts" qa-one-pass --set lean_on_dev=false --task adverts-en@1; }
few_shot() { run "25 adverts" qa-one-pass --set lean_on_dev=false --task adverts-en@1 --train-size 25; }
same_encoder() {
  run "100 adverts" qa-one-pass-small --set lean_on_dev=false --task adverts-en@1 --train-size 100
  run "MiniLM, 100 adverts" qa-finetune --task adverts-en@1 --train-size 100 --model $minilm
}
oneie() { run "100 adverts" oneie-style --task adverts-en@1 --train-size 100; }
directories() {
  run MiniLM qa-one-pass --set lean_on_dev=false --task directories-fr@1 --task directories-fr-ocr@1 --model $multilingual \
    --set learning_rate=2e-4 --set batch=16
}
wills() { run MiniLM qa-one-pass --set lean_on_dev=false --task wills-nl@1 --model $multilingual --set learning_rate=2e-4; }

for group in ${*:-classic ordinal schnitzler crf frozen sbert zero_shot prompted one_pass few_shot same_encoder oneie directories wills}; do
  $group
done
