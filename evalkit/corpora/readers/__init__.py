"""A module for each built-in corpus, named by the `reader` of its definition.

Each has `read(task, part) -> dict[str, list[Document]]`: the part asked for, and any others made on the way.
"""
