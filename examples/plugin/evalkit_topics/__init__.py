"""A third kind of task for evalkit: plain text classification."""
