"""An XMP packet: its properties and its lists of regions. What is not edited is left as it is."""

from lxml import etree
from lxml.etree import _Element as Element

from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.items import Item, spelled
from kfda_face.media.xmp.regions import Size

REGIONS = rdf.tag("mwg-rs:Regions")

_LIST = rdf.tag("mwg-rs:RegionList")
_DIMENSIONS = rdf.tag("mwg-rs:AppliedToDimensions")
_ITEM = rdf.tag("rdf:li")
_ABOUT = rdf.tag("rdf:about")
_TOOLKIT = "{adobe:ns:meta/}xmptk"
_DIGIKAM = "{http://www.digikam.org/ns/1.0/}"


class Packet:
    """Parsed XMP. Raises a ValueError for anything else."""

    def __init__(self, content: bytes = b"") -> None:
        self._rdf = rdf.parse(content)
        self._items: dict[tuple[Element, Size], Item] = {}
        self.photo_size: Size = (1, 1)
        """As stored. Regions in pixels are counted in it, if the packet gives no size itself."""

    def to_bytes(self) -> bytes:
        """Return the packet as UTF-8."""
        tree = self._rdf.getroottree()
        return etree.tostring(tree, encoding="utf-8", xml_declaration=False) + b"\n"

    def property_names(self) -> list[str]:
        """Return the names of the properties at the top level."""
        return [name for subject in self._subjects() for name in rdf.field_names(subject)]

    def get(self, name: str) -> Element | None:
        """Return a copy of a property."""
        subject = self._subject_with(name)
        return None if subject is None else rdf.detached(subject, name)

    def text(self, name: str) -> str:
        """Return a simple property, or "" if it is missing."""
        subject = self._subject_with(name)
        return "" if subject is None else rdf.text(subject, name)

    def put(self, element: Element) -> None:
        """Add a property, or replace the one of its name."""
        subject = self._subject_with(str(element.tag))
        if subject is None:
            subject = rdf.new("rdf:Description")
            about = next((other.get(_ABOUT, "") for other in self._subjects()), "")
            subject.set(_ABOUT, about)
            subject.tail = "\n"
            self._rdf.append(subject)
        rdf.put(subject, element)

    @property
    def toolkit(self) -> str:
        """The library that last saved the packet. kfda leaves this as it finds it."""
        return self._rdf.getroottree().getroot().get(_TOOLKIT, "")

    @property
    def is_from_digikam(self) -> bool:
        """Whether digiKam saved it. Other programs use its properties, or its toolkit."""
        has_its_properties = any(name.startswith(_DIGIKAM) for name in self.property_names())
        return "Exiv2" in self.toolkit and has_its_properties

    @property
    def lists_regions(self) -> bool:
        """Whether it has an MWG list, even an empty one."""
        return next(self._rdf.iter(_LIST), None) is not None

    @property
    def frame(self) -> Size | None:
        """The size of the picture for which the MWG regions were made, if it is given."""
        dimensions = next(self._rdf.iter(_DIMENSIONS), None)
        if dimensions is None:
            return None
        sides = [rdf.text(dimensions, rdf.tag(name)) for name in ("stDim:w", "stDim:h")]
        try:
            width, height = (round(float(side.replace(",", "."))) for side in sides)
        except ValueError, OverflowError:
            return None
        return (width, height) if min(width, height) > 1 else None

    def set_frame(self, frame: Size) -> None:
        """Say for which size of picture the MWG regions were made."""
        fields = {"stDim:w": str(frame[0]), "stDim:h": str(frame[1]), "stDim:unit": "pixel"}
        rdf.put(self._regions(), rdf.new_structure("mwg-rs:AppliedToDimensions", fields))

    def mwg(self) -> list[Item]:
        """Return the MWG regions."""
        frame = self.frame or self.photo_size
        elements = self._rdf.findall(f".//{_LIST}/*/{_ITEM}")
        for element in elements:
            if (element, frame) not in self._items:
                self._items[element, frame] = Item.from_mwg(element, frame)
        return [self._items[element, frame] for element in elements]

    def rename(self, item: Item, name: str) -> None:
        """Give an MWG region this name."""
        rdf.put(item.element, rdf.new("mwg-rs:Name", spelled(name)))
        self._items.clear()

    def microsoft(self) -> list[Item]:
        """Return the Microsoft regions."""
        elements = self._rdf.iterfind(f".//{{*}}Regions/*/{_ITEM}")
        return [Item.from_microsoft(element, self.photo_size) for element in elements]

    def append(self, element: Element) -> None:
        """Add an MWG region at the end of the list."""
        regions = self._regions()
        container = regions.find(f".//{_LIST}/*")
        if container is None:
            array = rdf.new_array("mwg-rs:RegionList", "Bag", [])
            rdf.put(regions, array)
            container = array[0]
        etree.indent(element, " ", level=1)
        element.tail = "\n"
        container.append(element)

    def _regions(self) -> Element:
        regions = next(self._rdf.iter(REGIONS), None)
        if regions is None:
            regions = rdf.new_structure("mwg-rs:Regions", {})
            self.put(regions)
        return regions

    def _subjects(self) -> list[Element]:
        return list(self._rdf.iterchildren("*"))

    def _subject_with(self, name: str) -> Element | None:
        for subject in self._subjects():
            if name in subject.attrib or rdf.field(subject, name) is not None:
                return subject
        return None
