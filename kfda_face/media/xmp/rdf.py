"""XMP as XML.

RDF lets a field be an attribute or an element, and a structure be wrapped in an rdf:Description
or not. These functions read all of those forms.
"""

import re
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree
from lxml.etree import _Element as Element

from kfda_face.base.text import person_name

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "kfda": "urn:kfda-face:xmp/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
}
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"

_EMPTY = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/></x:xmpmeta>'
)
_CONTROL_BYTES = bytes(range(0x21))
_BEGIN = re.compile(rb"""(<\?xpacket begin=)["'][^"']{0,8}["']""")


def tag(name: str) -> str:
    """Return lxml's form of a name such as "dc:title"."""
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


_DESCRIPTION = tag("rdf:Description")
_SYNTAX = (tag("rdf:"), LANGUAGE)


def parse(content: bytes) -> Element:
    """Return the rdf:RDF element of a packet, or raise a ValueError."""
    bare = content.strip(_CONTROL_BYTES)  # Some programs end a packet as C ends a string.
    if bare.removeprefix(b"\xef\xbb\xbf").startswith((b"<?x", b"<x:")):
        # Programs that mangle the byte order mark leave a byte there that XML forbids.
        content = _BEGIN.sub(b'\\1"\xef\xbb\xbf"', bare, count=1)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(content if content.strip() else _EMPTY, parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(error.msg) from None
    rdf = next(root.iter(tag("rdf:RDF")), None)
    if rdf is None or root.getroottree().docinfo.doctype:
        raise ValueError("it is XML, but not XMP")
    return rdf


def body(structure: Element) -> Element:
    """Return the element that holds a structure's fields."""
    return next(structure.iterchildren(_DESCRIPTION), structure)


def field(structure: Element, name: str) -> Element | None:
    """Return a field that is written as an element."""
    return next(body(structure).iterchildren(name), None)


def raw_text(structure: Element, name: str) -> str:
    """Return a simple field as it is written, or "" if it is missing."""
    element = field(structure, name)
    if element is None:
        return body(structure).get(name, "")
    return element.text or ""


def text(structure: Element, name: str) -> str:
    """Return a simple field, spelled as names are."""
    return person_name(raw_text(structure, name))


def field_names(structure: Element) -> Iterator[str]:
    """Yield the names of all a structure's fields."""
    fields = body(structure)
    for name in fields.keys():  # noqa: SIM118  An element iterates over its children.
        if not name.startswith(_SYNTAX):
            yield name
    for child in fields.iterchildren("*"):
        yield str(child.tag)


def values(element: Element) -> list[str]:
    """Return all the text in a field, the same in whichever form it is written."""
    found = []
    for part in element.iter("*"):
        found.append(part.text or "")
        found += [value for name, value in part.items() if not name.startswith(_SYNTAX)]
    return sorted(value.strip() for value in found if value.strip())


def detached(structure: Element, name: str) -> Element:
    """Return a copy of a field, as an element."""
    element = field(structure, name)
    if element is not None:
        return deepcopy(element)
    fields = body(structure)
    address = etree.QName(name).namespace
    prefixes = {prefix: known for prefix, known in fields.nsmap.items() if known == address}
    element = etree.Element(name, nsmap=prefixes)
    element.text = fields.get(name)
    return element


def new(name: str, content: str | None = None) -> Element:
    """Return an element such as "dc:title", with its usual prefix."""
    prefix = name.split(":")[0]
    element = etree.Element(tag(name), nsmap={prefix: NAMESPACES[prefix]})
    element.text = content
    return element


def new_structure(name: str, fields: dict[str, str]) -> Element:
    """Return a structure of simple fields."""
    # Regions that are copied in take these prefixes, and Exiv2 finds fields by their prefixes.
    prefixes = {key.split(":")[0] for key in ("rdf:", "stArea:", name, *fields)}
    structure = etree.Element(tag(name), nsmap={key: NAMESPACES[key] for key in sorted(prefixes)})
    structure.set(tag("rdf:parseType"), "Resource")
    structure.extend(new(key, value) for key, value in fields.items())
    return structure


def new_array(name: str, kind: str, texts: list[str]) -> Element:
    """Return an array of the kind "Bag" or "Seq", or "Alt" for a text in no known language."""
    container = new(f"rdf:{kind}")
    container.extend(new("rdf:li", one) for one in texts)
    if kind == "Alt":
        container[0].set(LANGUAGE, "x-default")
    array = new(name)
    array.append(container)
    return array


def put(structure: Element, element: Element) -> None:
    """Give a structure this field, in place of any that has its name."""
    drop(structure, str(element.tag))
    fields = body(structure)
    if fields.tag != _DESCRIPTION and not fields.get(tag("rdf:parseType")):
        _spell_out(fields)
    element.tail = "\n"
    fields.append(element)


def drop(structure: Element, name: str) -> None:
    """Remove a field, if it is there."""
    body(structure).attrib.pop(name, None)
    element = field(structure, name)
    if element is not None:
        remove(element)


def remove(element: Element) -> None:
    """Take an element out of its parent."""
    parent = element.getparent()
    if parent is not None:
        parent.remove(element)


def _spell_out(structure: Element) -> None:
    """Turn attributes into elements, because RDF lets no bare structure have both."""
    for name in list(field_names(structure)):
        if name in structure.attrib:
            structure.append(detached(structure, name))
            del structure.attrib[name]
    structure.set(tag("rdf:parseType"), "Resource")
