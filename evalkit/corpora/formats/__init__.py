"""The formats in which users keep their corpora: a small reader for each."""
