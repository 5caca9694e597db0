"""What kfda put into a sidecar, kept outside the region list, which digiKam rewrites.

A region that still matches its entry is ours. An entry that no region matches shows that a person
changed or deleted the region.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.items import COPIED, NAMED, Item
from kfda_face.media.xmp.packet import REGIONS, Packet
from kfda_face.media.xmp.regions import Region, Size

type Role = Literal["named", "copied", "seen"]
"""kfda named the face; it copied the region from other XMP; or it met it there and did not."""

ROUNDING = 2
"""A library that saves a region again moves it by up to this many pixels."""

_INHERITS, _FACES, _FIELDS = "kfda:Inherits", "kfda:FaceRecord", "kfda:FieldRecord"
_SIDE, _NUMBER = r"([1-9]\d{0,8})", r"-?\d+\.\d+"
_ENTRY = re.compile(
    rf"(named|copied|seen) (\d{{1,9}}) {_SIDE}x{_SIDE}((?: {_NUMBER}){{4}}) ?(.*)", re.DOTALL
)
_USUAL_FRAME = (1000, 1000)


class Entry(NamedTuple):
    """A region as it was written, into a picture that was stored at the size `frame`."""

    role: Role
    region: Region
    frame: Size
    revision: int = 0  # How often the face was named again after a person deleted its region.

    def matches(self, item: Item) -> bool:
        """Say whether an item is this region, perhaps as a library saved it again."""
        # digiKam changes the slashes in names.
        if item.name.replace("\\", "/") != self.region.name.replace("\\", "/"):
            return False
        if self.role != "named":
            return self.has_box(item.region)
        # When it turns a photo it turns the regions too, and drops their descriptions.
        turns = [1] if item.description else range(1, 9)
        return item.kind == "face" and any(self.has_box(item.region.stored(n)) for n in turns)

    def has_box(self, region: Region) -> bool:
        """Say whether a region has this one's rectangle, but for rounding."""
        sides = zip(self.region[1:], region[1:], self.frame * 2, strict=True)
        return all(abs(own - other) * pixels <= ROUNDING for own, other, pixels in sides)

    def to_text(self) -> str:
        """Return a line such as "named 0 320x240 76.00 93.50 64.00 79.00 alice"."""
        shares = zip(self.region[1:], self.frame * 2, strict=True)
        box = " ".join(f"{share * pixels:.2f}" for share, pixels in shares)
        width, height = self.frame
        return f"{self.role} {self.revision} {width}x{height} {box} {self.region.name}".rstrip()

    @classmethod
    def from_text(cls, line: str) -> Entry | None:
        """Read what `to_text` gives."""
        parts = _ENTRY.fullmatch(line)
        if parts is None:
            return None
        role, revision, width, height, box, name = parts.groups()
        frame = (int(width), int(height))
        shares = (float(n) / pixels for n, pixels in zip(box.split(), frame * 2, strict=True))
        return cls(cast(Role, role), Region(name, *shares), frame, int(revision))


@dataclass
class Ledger:
    """The entries of one packet."""

    entries: list[Entry] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)  # A digest of each copied property.
    inherits: bool = False  # Whether kfda made the sidecar, and so copies properties into it.
    is_written: bool = False  # Whether the packet holds a ledger.
    is_released_form: bool = False  # Whether kfda wrote to it before there were ledgers.

    @classmethod
    def of(cls, packet: Packet) -> Ledger:
        """Read a packet's ledger, and the marks that the released version left in its regions."""
        inherits = packet.text(rdf.tag(_INHERITS))
        entries = [entry for entry in map(Entry.from_text, _lines(packet, _FACES)) if entry]
        digests = (line.partition(" ") for line in _lines(packet, _FIELDS))
        fields = {name: digest for digest, _, name in digests}
        items = packet.mwg()
        marked = _marked(items, packet.frame or _USUAL_FRAME, entries)
        if inherits:
            return cls(entries + marked, fields, inherits.lower() == "true", is_written=True)
        # That version wrote nothing but regions, and left an empty list when the last one went.
        bare = not packet.toolkit and packet.property_names() == [REGIONS]
        released = bool(marked) or (bare and not items)
        return cls(marked, inherits=released and bare, is_released_form=released)

    def write(self, packet: Packet) -> None:
        """Put the ledger into a packet, unless it is there already."""
        if not packet.text(rdf.tag(_INHERITS)):
            packet.put(rdf.new(_INHERITS, str(self.inherits)))
        faces = [entry.to_text() for entry in self.entries]
        fields = [f"{digest} {name}" for name, digest in self.fields.items()]
        for name, lines in ((_FACES, faces), (_FIELDS, fields)):
            if sorted(lines) != _lines(packet, name):
                array = rdf.new_array(name, "Bag", sorted(lines))
                for line in array[0]:
                    line.tail = "\n"
                packet.put(array)

    def entry_for(self, item: Item, role: Role) -> Entry | None:
        """Return the entry that an item still matches."""
        return next((one for one in self.entries if one.role == role and one.matches(item)), None)

    def edited(self, items: list[Item]) -> list[Entry]:
        """Return the faces that kfda named, and that are no longer among these items as it did."""
        named = (entry for entry in self.entries if entry.role == "named")
        return [entry for entry in named if not any(map(entry.matches, items))]

    def has_met(self, item: Item) -> bool:
        """Say whether kfda has met this region, from other XMP, in an earlier run."""
        return any(
            entry.role != "named" and entry.region.name == item.name and _same_place(entry, item)
            for entry in self.entries
        )


def _same_place(entry: Entry, item: Item) -> bool:
    return entry.has_box(item.region) or entry.region.agreement(item.region) > 0


def _lines(packet: Packet, name: str) -> list[str]:
    array = packet.get(rdf.tag(name))
    return [] if array is None else rdf.values(array)


def _marked(items: list[Item], frame: Size, entries: list[Entry]) -> list[Entry]:
    """Return entries for the regions that only their descriptions show to be ours."""
    recorded = {entry.region.name for entry in entries}
    marks: dict[Role, str] = {"named": NAMED, "copied": COPIED}
    found = []
    for item in items:
        for role, mark in marks.items():
            name = item.description.removeprefix(mark)
            if name == item.description or name in recorded:
                continue
            if role == "copied" or _is_unmoved(item, frame):
                found.append(Entry(role, item.region._replace(name=name), frame))
    return found


def _is_unmoved(item: Item, frame: Size) -> bool:
    """Say whether a box is as the released version gave it: six decimals, on whole pixels."""
    if all(re.fullmatch(r"\d\.\d{6}", number) for number in item.coordinates):
        return True
    sides = (item.region.width * frame[0], item.region.height * frame[1])
    corner = (item.region.x * frame[0] - sides[0] / 2, item.region.y * frame[1] - sides[1] / 2)
    return all(abs(pixels - round(pixels)) < 0.02 for pixels in (*corner, *sides))
