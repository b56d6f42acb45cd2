"""What a task is: its definition, its documents, and the shape of an answer to it."""
