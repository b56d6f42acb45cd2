"""XML, parsed without loading an entity, a DTD or anything from the network."""

from typing import TypeAlias

from lxml import etree

from evalkit.errors import FileError
from evalkit.files.source import Source

Element: TypeAlias = etree._Element


def parse_xml(source: Source) -> Element:
    """The root element, without comments. An entity of a DTD is refused: to skip it would lose its characters."""
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True,
        collect_ids=False,
    )  # fmt: skip
    try:
        root = etree.fromstring(source.data, parser)
    except etree.XMLSyntaxError as error:
        raise FileError.at(source.name, error.lineno, f"not well-formed XML ({error.msg}); mend it") from None
    lines = [entity.sourceline for entity in root.iter(etree.Entity)]
    lines += [warning.line for warning in parser.error_log if warning.type_name == "WAR_UNDECLARED_ENTITY"]
    if lines:
        fix = "write out its characters, as `xmllint --noent --loaddtd` does for a file that you trust"
        raise FileError.at(source.name, lines[0], f"it uses an entity of a DTD, and those are never loaded; {fix}")
    return root


def tag_of(element: Element) -> str:
    """An element's name without its namespace, which differs between a format's versions."""
    return str(element.tag).rpartition("}")[2]
