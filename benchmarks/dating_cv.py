"""Cross-validation on DaDoEval's training set, on whole texts and on letter-length passages of them."""

import argparse

from timing import show

import evalkit

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recipes", nargs="*", default=["svm-ngrams", "ordinal-dater"])
rows = []
for recipe in parser.parse_args().recipes:
    whole, passages = evalkit.cross_validate(recipe, "dadoeval-1a", passages=True)
    rows.append([recipe, whole.value, passages.value])
show(["recipe", "whole texts", "passages"], rows)
