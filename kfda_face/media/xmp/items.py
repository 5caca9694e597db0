"""One region of a packet, in the form of the Metadata Working Group (MWG) or of Microsoft."""

import math
import re
from dataclasses import dataclass

from lxml.etree import _Element as Element

from kfda_face.base.text import person_name, printable
from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.regions import Region, Size

NAME = rdf.tag("mwg-rs:Name")
AREA = rdf.tag("mwg-rs:Area")
DESCRIPTION = rdf.tag("mwg-rs:Description")
TYPE = rdf.tag("mwg-rs:Type")
ROTATION = rdf.tag("mwg-rs:Rotation")
NAMED, COPIED = "Named by kfda: ", "Copied by kfda: "
"""How the descriptions of our regions start. Only the released version described its copies."""
IGNORED = ("ignored", "ffffffffffffffff")
NOBODY = ("unknown", *IGNORED)
"""What photo libraries call a face that is to have no name."""
UNNAMED = ("", "unconfirmed")

_COORDINATES = [rdf.tag(f"stArea:{key}") for key in "xywh"]
_MICROSOFT = [f"{{{web}://ns.microsoft.com/photo/1.2/t/Region#}}" for web in ("http", "https")]
_LEAST_PIXELS = 2
"""A side above this is in pixels and one below it is a share, whatever unit is claimed."""
_NOT_TEXT_IN_JSON = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?|true|false", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Item:
    """An element of a region list. Its region has no size if it gives no rectangle."""

    element: Element
    region: Region
    kind: str = "face"
    microsoft: bool = False

    @classmethod
    def from_mwg(cls, element: Element, frame: Size) -> Item:
        """Read an MWG region. frame: what its pixels, if it is in pixels, are counted in."""
        region = _region(rdf.text(element, NAME), _coordinates(element), frame)
        return cls(element, region, rdf.text(element, TYPE).lower() or "face")

    @classmethod
    def from_microsoft(cls, element: Element, frame: Size) -> Item:
        """Read a Microsoft region, which gives its top left corner."""
        name = "".join(rdf.text(element, f"{space}PersonDisplayName") for space in _MICROSOFT)
        rectangle = "".join(rdf.text(element, f"{space}Rectangle") for space in _MICROSOFT)
        corner = _region(name, _four_numbers(rectangle), frame)
        region = corner._replace(x=corner.x + corner.width / 2, y=corner.y + corner.height / 2)
        return cls(element, region, microsoft=True)

    @property
    def name(self) -> str:
        """The name as it is given, which may be empty or a word such as "Unknown"."""
        return self.region.name

    @property
    def description(self) -> str:
        """The region's description."""
        return rdf.text(self.element, DESCRIPTION)

    @property
    def is_tag(self) -> bool:
        """Whether it says who a face is, or that it is nobody."""
        return self.kind == "face" and self.region.width > 0 and self.name.lower() not in UNNAMED

    @property
    def names_somebody(self) -> bool:
        """Whether its name is that of a person or a pet."""
        return self.name.lower() not in (*UNNAMED, *NOBODY)

    @property
    def is_annotated(self) -> bool:
        """Whether it holds more than kfda writes, such as extensions."""
        extra = set(rdf.field_names(self.element)) - {NAME, TYPE, AREA, DESCRIPTION}
        if not rdf.text(self.element, ROTATION).strip("0."):
            extra.discard(ROTATION)
        described = self.description not in ("", NAMED + self.name)
        return not self.microsoft and (bool(extra) or described)

    @property
    def coordinates(self) -> list[str]:
        """An MWG region's centre and size as they are written."""
        return _coordinates(self.element)


def new_item(region: Region, description: str = "", kind: str = "Face") -> Element:
    """Return an MWG region."""
    fields = {
        "mwg-rs:Type": kind,
        "mwg-rs:Name": spelled(region.name),
        "mwg-rs:Description": description,
    }
    element = rdf.new_structure("rdf:li", {key: text for key, text in fields.items() if text})
    element.append(new_area(region))
    return element


def new_area(region: Region) -> Element:
    """Return the area of an MWG region."""
    shares = zip("xywh", region[1:], strict=True)
    fields = {f"stArea:{key}": f"{share:.6f}" for key, share in shares}
    return rdf.new_structure("mwg-rs:Area", fields | {"stArea:unit": "normalized"})


def writable(text: str) -> str:
    """Spell out the characters that XML cannot hold."""
    return person_name(printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd"))


def spelled(name: str) -> str:
    """Add a space to a name such as "12", which ExifTool would hand to Immich as a number."""
    return f"{name} " if _NOT_TEXT_IN_JSON.fullmatch(name) else name


def _coordinates(element: Element) -> list[str]:
    area = rdf.field(element, AREA)
    return [] if area is None else [rdf.text(area, name) for name in _COORDINATES]


def _four_numbers(rectangle: str) -> list[str]:
    """Split a rectangle whose commas may separate its numbers, their decimals, or both."""
    spaced = re.split(r"\s*;\s*|,?\s+", rectangle)
    if len(spaced) == 4:
        return spaced
    parts = rectangle.split(",")
    if len(parts) == 8:
        return [f"{parts[n]}.{parts[n + 1]}" for n in range(0, 8, 2)]
    return parts


def _region(name: str, numbers: list[str], frame: Size) -> Region:
    nowhere = Region(name, 0, 0, 0, 0)
    try:
        x, y, width, height = (float(number.replace(",", ".")) for number in numbers)
    except ValueError:
        return nowhere
    if not math.isfinite(x + y + width + height) or min(width, height) <= 0:
        return nowhere
    across, down = frame if max(width, height) > _LEAST_PIXELS else (1, 1)
    return Region(name, x / across, y / down, width / across, height / down)
