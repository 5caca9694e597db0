"""Face regions in an XMP packet: MWG's and Microsoft's are read, and MWG's are written.

RDF lets a field be an attribute or an element, and a structure be wrapped in an rdf:Description
or not. All of these are read, and whatever else the packet holds is left as it is.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree
from lxml.etree import _Element as Element

from kfda_face.base.text import person_name, printable
from kfda_face.media.xmp.regions import Region

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
}
RDF, MWG, AREA, DIMENSIONS = (f"{{{address}}}" for address in NAMESPACES.values())
NAMED, COPIED = "Named by kfda: ", "Copied by kfda: "
"""A region of ours has one of these and its name as its description. If somebody corrects the
name, the two no longer agree, and the region is theirs."""
NOBODY = ("", "unknown", "unconfirmed", "ignored", "ffffffffffffffff")
"""What photo libraries call a face that has no name."""

_MICROSOFT = [f"{{{web}://ns.microsoft.com/photo/1.2/t/Region#}}" for web in ("http", "https")]
_EMPTY = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="%s"/></x:xmpmeta>'
_STRUCTURE = {f"{RDF}parseType": "Resource"}


class Packet:
    """Parsed XMP. Regions are in the stored orientation. Raises a ValueError for anything else."""

    def __init__(self, content: bytes = b"") -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
        if content.startswith((b"<?xpacket", b"<x:")):
            content = content.rstrip(b"\0")  # Some programs end a packet as C ends a string.
        try:
            root = etree.fromstring(
                content if content.strip() else _EMPTY % NAMESPACES["rdf"].encode(), parser
            )
        except etree.XMLSyntaxError as error:
            raise ValueError(error.msg) from None
        self._tree = root.getroottree()
        rdf = next(root.iter(f"{RDF}RDF"), None)
        if rdf is None or self._tree.docinfo.doctype:
            raise ValueError("it is XML, but not XMP")
        self._rdf = rdf

    def given(self) -> list[Region]:
        """Return the faces that somebody other than kfda named, MWG's first."""
        regions = list(self._mwg())
        ours = [region for _, region, mark in regions if mark == NAMED]
        # A library that rewrites a sidecar repeats its MWG regions as Microsoft's.
        return [region for _, region, mark in regions if not mark] + [
            region
            for region in self._microsoft()
            if not any(region.name == own.name and region.agreement(own) for own in ours)
        ]

    def listed(self, mark: str = "") -> list[Region]:
        """Return the named MWG regions that have this mark of ours, or by default none."""
        return [region for _, region, found in self._mwg() if found == mark]

    def replace(self, mark: str, regions: list[Region], size: tuple[int, int]) -> bool:
        """Make these the regions with a mark of ours, and say whether that changed anything."""
        wanted, changed = dict.fromkeys(map(_as_written, regions)), False
        for item, region, found in list(self._mwg()):
            if found == mark and region in wanted:
                del wanted[region]
            elif found == mark and (parent := item.getparent()) is not None:
                parent.remove(item)
                changed = True
        for region in wanted:
            item = etree.SubElement(self._list(size), f"{RDF}li", _STRUCTURE, NAMESPACES)
            _add(item, MWG, Type="Face", Name=region.name, Description=mark + region.name)
            area = etree.SubElement(item, f"{MWG}Area", _STRUCTURE)
            x, y, w, h = (f"{share:.6f}" for share in region[1:])
            _add(area, AREA, x=x, y=y, w=w, h=h, unit="normalized")
            etree.indent(item, " ", level=len(list(item.iterancestors())))
            item.tail = "\n"
        return changed or bool(wanted)

    def to_bytes(self) -> bytes:
        """Return the packet as UTF-8."""
        return etree.tostring(self._tree, encoding="utf-8", xml_declaration=False) + b"\n"

    def _mwg(self) -> Iterator[tuple[Element, Region, str]]:
        for item in self._rdf.iterfind(f".//{MWG}RegionList/*/{RDF}li"):
            area, name = _fields(item).find(f"{MWG}Area"), _text(item, f"{MWG}Name")
            if area is None or _text(item, f"{MWG}Type").lower() not in ("face", ""):
                continue
            if region := _region(name, [_text(area, AREA + key) for key in "xywh"]):
                about = _text(item, f"{MWG}Description")
                mark = next((mark for mark in (NAMED, COPIED) if about == mark + name), "")
                if mark or name.lower() not in NOBODY:
                    yield item, region, mark

    def _microsoft(self) -> Iterator[Region]:
        for item in self._rdf.iterfind(f".//{{*}}Regions/*/{RDF}li"):
            for space in _MICROSOFT:
                name = _text(item, f"{space}PersonDisplayName")
                corner = _region(name, _text(item, f"{space}Rectangle").split(","))
                if corner and name.lower() not in NOBODY:
                    x, y = corner.x + corner.width / 2, corner.y + corner.height / 2
                    yield corner._replace(x=x, y=y)

    def _list(self, size: tuple[int, int]) -> Element:
        """Return the container of MWG regions, making whatever is missing on the way to it."""
        regions = self._rdf.find(f".//{MWG}Regions")
        if regions is None:
            about = next((d.get(f"{RDF}about", "") for d in self._rdf.iterfind("*")), "")
            subject = etree.SubElement(
                self._rdf, f"{RDF}Description", {f"{RDF}about": about}, NAMESPACES
            )
            regions = etree.SubElement(subject, f"{MWG}Regions")
        if (fields := _fields(regions)) is regions:
            regions.attrib.update(_STRUCTURE)
        if fields.find(f"{MWG}AppliedToDimensions") is None:
            applied = etree.SubElement(fields, f"{MWG}AppliedToDimensions", _STRUCTURE, NAMESPACES)
            _add(applied, DIMENSIONS, w=str(size[0]), h=str(size[1]), unit="pixel")
        return _child(_child(fields, f"{MWG}RegionList"), f"{RDF}Bag", "*")


def _child(parent: Element, tag: str, pattern: str | None = None) -> Element:
    found = parent.find(pattern or tag)
    return etree.SubElement(parent, tag) if found is None else found


def _fields(structure: Element) -> Element:
    inner = structure.find(f"{RDF}Description")
    return structure if inner is None else inner


def _text(structure: Element, field: str) -> str:
    fields = _fields(structure)
    return person_name(fields.get(field) or fields.findtext(field) or "")


def _add(structure: Element, space: str, **fields: str) -> None:
    for field, text in fields.items():
        etree.SubElement(structure, space + field).text = text


def _region(name: str, numbers: list[str]) -> Region | None:
    with suppress(ValueError):
        x, y, width, height = map(float, numbers)
        if math.isfinite(x + y + width + height) and width > 0 and height > 0:
            return Region(name, x, y, width, height)
    return None


def _as_written(region: Region) -> Region:
    """Round a region, and spell out the characters that XML cannot hold."""
    name = printable(region.name).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    return Region(name, *(round(share, 6) for share in region[1:]))
