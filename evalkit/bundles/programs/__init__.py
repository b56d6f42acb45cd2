"""What runs on a platform. `score.py` and `evaluate.py` are copied to the root of its scoring program."""
