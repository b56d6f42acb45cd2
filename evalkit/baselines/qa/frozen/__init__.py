"""`qa-one-pass-frozen`: a small tagger that is trained on the vectors of a frozen encoder."""
