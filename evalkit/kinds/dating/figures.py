"""What a board's site shows of such a task."""

from evalkit.kinds.figures import Figures


class DatingFigures(Figures):
    pass
