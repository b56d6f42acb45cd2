"""The parser is in `evalkit.files.safe_xml`."""

from evalkit.files.safe_xml import Element as Element
from evalkit.files.safe_xml import parse_xml as parse_xml
