#!/usr/bin/env bash
# The papers' studies, at sizes that two CPU cores can run: studies.sh [STUDY]... It writes to the current folder.
set -euo pipefail
size=${SIZE:-1322} # the most adverts that the French study takes of a split; this is all of train

corpora() {
  evalkit data stats dadoeval-1a dadoeval-1b --split test --per-class 20 --plot genres.svg
  evalkit data agreement --task wills-nl@1
}

questions() {
  evalkit baseline questions --task adverts-en@1 --train-size 50 \
    --question "owner=From whom did the person run away?" --question "owner=Who is the subscriber?" \
    --question "destination=Where is the person thought to be going?" \
    --question "destination=Where will the person try to get to?" \
    --question "name_of_contact=Who signed the advertisement?"
}

left_out() {
  for attribute in null total_reward; do
    evalkit baseline run qa-finetune --task adverts-en@1 --split dev --model deepset/tinyroberta-squad2 --train-size 25 \
      --set epochs=2 --set batch=8 --set attention_dropout=false --set leave_out=$attribute -o without-$attribute.jsonl
    evalkit score without-$attribute.jsonl --task adverts-en@1 --split dev --by attribute
  done
}

# Unless TRANSLATOR names a model, t5-small stands in for opus-mt, and runs in CTranslate2 (pip install ctranslate2).
translate() {
  local command=(evalkit data translate --task adverts-en@1 --to fr --split train --split test --size "$size")
  if [[ -n ${TRANSLATOR:-} ]]; then
    "${command[@]}" --model "$TRANSLATOR" -o tasks/adverts-fr
  else
    "${command[@]}" --template english.jsonl
    python "$(dirname "$0")/translate_quickly.py" english.jsonl french.jsonl
    "${command[@]}" --translations french.jsonl -o tasks/adverts-fr
  fi
}

french() {
  [[ -d tasks/adverts-fr ]] || translate
  local run=(evalkit baseline run --task adverts-fr --tasks-dir tasks)
  local frozen=(qa-one-pass-frozen --model sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    --set layers=12 --set epochs=4 --set lean_on_dev=false)
  "${run[@]}" empty -o empty.jsonl
  "${run[@]}" "${frozen[@]}" -o translate-train.jsonl
  "${run[@]}" "${frozen[@]}" --train-task adverts-en@1 --train-size "$size" -o cross-lingual.jsonl
  evalkit score empty.jsonl translate-train.jsonl cross-lingual.jsonl --tasks-dir tasks --format markdown
}

# The same with the paper's method and encoder. It needs a GPU, and is run only by name.
french_finetune() {
  [[ -d tasks/adverts-fr ]] || translate
  local run=(evalkit baseline run --task adverts-fr --tasks-dir tasks)
  "${run[@]}" qa-zero-shot -o paper-zero-shot.jsonl
  "${run[@]}" qa-finetune -o paper-translate-train.jsonl
  "${run[@]}" qa-finetune --train-task adverts-en@1 --train-size "$size" -o paper-cross-lingual.jsonl
  "${run[@]}" qa-finetune --train-task adverts-en@1 --train-size "$size" --set semi=joint -o paper-cross-lingual-masked.jsonl
  evalkit score paper-*.jsonl --tasks-dir tasks --format markdown
}

for study in ${*:-corpora questions left_out french}; do
  $study
done
