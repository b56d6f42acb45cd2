"""Dating: a label in time for each document."""
