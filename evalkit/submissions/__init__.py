"""Reading, checking and writing runs."""
