"""What a board's site shows of a kind of task."""


class Figures:
    """The plain pages, which suit any kind."""
