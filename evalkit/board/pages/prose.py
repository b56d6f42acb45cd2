"""An organiser's Markdown, as part of a page."""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup


@cache
def as_html(markdown: str) -> Markup:
    """No raw HTML and no images, so that a card can run or fetch nothing."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    tokens = parser.parse(markdown)
    _lower_headings(tokens)
    _label_cells(tokens)
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _lower_headings(tokens: list[Token]) -> None:
    """The page has its own first heading, so the text's highest becomes the second level."""
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    highest = min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - highest + 2, 6)}"


def _label_cells(tokens: list[Token]) -> None:
    """On a narrow screen a row folds, and each cell shows its column's name."""
    names: list[str] = []
    column = 0
    for position, token in enumerate(tokens):
        if token.type == "table_open":
            token.attrSet("class", "stack prose")
            names = []
        elif token.type == "tr_open":
            column = 0
        elif token.type == "th_open":
            names.append("".join(child.content for child in tokens[position + 1].children or ()))
        elif token.type == "td_open":
            token.attrSet("data-label", names[column])
            column += 1
