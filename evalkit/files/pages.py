"""HTML from the templates. Every value is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


def new_templates() -> Environment:
    return Environment(
        loader=PackageLoader("evalkit"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


_templates = cache(new_templates)


def render_page(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)
