"""Parses the XML files in a workbook's zip archive, without expanding entities."""

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse, parse
from xml.parsers import expat


def xml_root(stream: IO[bytes]) -> Element:
    """Parse a small XML file of the workbook, and return its root element."""
    _refuse_entities(stream)
    return parse(stream).getroot()


def xml_elements(stream: IO[bytes], *names: str) -> Iterator[tuple[str, Element]]:
    """Yield each element that has one of these names, in any namespace, once it is complete.

    An element is emptied when the next is asked for, so that a large sheet is never held whole.
    """
    _refuse_entities(stream)
    endings = tuple("}" + name for name in names)
    for _, element in iterparse(stream):
        if element.tag.endswith(endings):
            yield element.tag.rpartition("}")[2], element
            element.clear()


def _refuse_entities(stream: IO[bytes]) -> None:
    """Raise ParseError if the XML declares an entity, and otherwise rewind the stream.

    No spreadsheet writes entities, and nested ones can expand to gigabytes ("billion laughs").
    They can only be declared before the first element.
    """

    def refuse(*_: object) -> None:
        raise ParseError("the XML declares an entity")

    opened: list[str] = []
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda name, _: opened.append(name)
    try:
        while not opened and (block := stream.read(4_096)):
            parser.Parse(block)
    except expat.ExpatError as error:
        raise ParseError(str(error)) from None
    stream.seek(0)
