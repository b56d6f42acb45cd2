#!/usr/bin/env bash
# The papers' studies, at sizes that two CPU cores can run: studies.sh [STUDY]... It writes to the current folder.
set -euo pipefail

corpora() {
  evalkit data stats dadoeval-1a dadoeval-1b --split test --per-class 20 --plot genres.svg
  evalkit data agreement --task wills-nl
}

questions() {
  evalkit baseline questions --task adverts-en --train-size 50 \
    --question "owner=From whom did the person run away?" --question "owner=Who is the subscriber?" \
    --question "destination=Where is the person thought to be going?" \
    --question "destination=Where will the person try to get to?" \
    --question "name_of_contact=Who signed the advertisement?"
}

left_out() {
  for attribute in null total_reward; do
    evalkit baseline run qa-finetune --task adverts-en --split dev --model deepset/tinyroberta-squad2 --train-size 25 \
      --set epochs=2 --set batch=8 --set attention_dropout=false --set leave_out=$attribute -o without-$attribute.jsonl
    evalkit score without-$attribute.jsonl --split dev --by attribute
  done
}

french() {
  evalkit data translate --task adverts-en --to fr --model google-t5/t5-small --split train --split test --size 100 \
    -o tasks/adverts-fr
  train=(evalkit baseline run qa-finetune --task adverts-fr --tasks-dir tasks
    --model sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    --set epochs=2 --set batch=8 --set learning_rate=1e-4 --set freeze_embeddings=true --set attention_dropout=false)
  "${train[@]}" -o translate-train.jsonl
  "${train[@]}" --train-task adverts-en --train-size 100 -o cross-lingual.jsonl
  "${train[@]}" --train-task adverts-en --train-size 100 --set semi=joint -o cross-lingual-masked.jsonl
  evalkit score translate-train.jsonl cross-lingual.jsonl cross-lingual-masked.jsonl --tasks-dir tasks --format markdown
}

for study in ${*:-corpora questions left_out french}; do
  $study
done
