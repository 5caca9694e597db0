"""Bring the regions that kfda names in a sidecar up to date, and touch no others."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kfda_face.media.pictures import Picture
from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.embedded import Header, header_of, packets_in
from kfda_face.media.xmp.exif_fields import exif_fields, has_exif_date
from kfda_face.media.xmp.files import (
    create_sidecar,
    locked,
    read_sidecar,
    replace_sidecar,
    short_sidecar,
    sidecar_at,
)
from kfda_face.media.xmp.inheriting import inherit_properties, inherit_regions
from kfda_face.media.xmp.items import DESCRIPTION, NAME, NAMED, Item, new_item, spelled, writable
from kfda_face.media.xmp.layers import PLACEHOLDER, Layer
from kfda_face.media.xmp.ledger import Entry
from kfda_face.media.xmp.packet import Packet
from kfda_face.media.xmp.regions import Region, Size, same_shape
from kfda_face.media.xmp.statements import Statements
from kfda_face.media.xmp.tags import stack_of, tags_of

PET_OVERLAP = 0.3
"""A face that overlaps a pet's region this much is the pet's, and not that of a child beside it."""


class Verdict(NamedTuple):
    """A face that was found. Its region is upright, and has no name if the face has none."""

    region: Region
    answered: bool = False  # Whether the user said so, and not the model.


def update_sidecar(photo: str, verdicts: Sequence[Verdict], people: Collection[str]) -> bool:
    """Write the names of `people` to photo.jpg.xmp, and say whether that changed it.

    Raises an `ImageError`, with nothing changed, if any of the photo's XMP cannot be read.
    """
    with locked(f"{photo}.xmp"):
        path = sidecar_at(photo)
        if path is None and not any(verdict.region.name in people for verdict in verdicts):
            return False
        packet = read_sidecar(path) if path else Packet()
        before = packet.to_bytes()
        _update(photo, packet, verdicts, people)
        if packet.to_bytes() == before:
            return False
        if path:
            replace_sidecar(path, packet)
        else:
            create_sidecar(photo, packet)
        return True


def erase_name(packet: Packet, name: str) -> None:
    """Take out the regions that kfda named so, and the name from its other traces."""
    top = Layer(packet)
    name = writable(name)
    entries = [one for one in top.ledger.entries if (one.role, one.region.name) == ("named", name)]
    if not entries:
        return
    edited = top.ledger.edited(packet.mwg())
    for entry in entries:
        if entry in edited:  # The face stays the person's, so its entry stays, without the name.
            top.ledger.entries.append(entry._replace(region=entry.region._replace(name="")))
        _retire(top, entry)
    for item in packet.mwg():
        if item.description == NAMED + name and item.name != name:
            rdf.drop(item.element, DESCRIPTION)
    _finish(top, entries[0].frame, removed=True)


def _update(
    photo: str, packet: Packet, verdicts: Sequence[Verdict], people: Collection[str]
) -> None:
    with Picture(photo).opened() as image:
        header = header_of(image)
        embedded = packets_in(image)
        exif = exif_fields(image)
        is_dated = has_exif_date(image)
    short = short_sidecar(photo)
    is_blank = not packet.property_names()
    stack = stack_of([packet, *filter(None, [short]), *embedded], header)
    top = stack.layers[0]
    statements = Statements(tags_of(stack, header), [verdict.region for verdict in verdicts])
    pets = [
        item.region.upright(header.orientation)
        for layer in stack.layers
        for item in stack.mwg[layer]
        if item.kind == "pet" and not stack.is_deleted(item, layer)
    ]
    wanted = _wanted(verdicts, people, statements, pets)
    if not (wanted or top.ledger.is_written or top.ledger.is_released_form):
        return
    had_regions = bool(packet.mwg())
    top.ledger.inherits |= is_blank
    if top.ledger.inherits:
        inherit_properties(top, short, embedded, exif, is_dated)
    inherit_regions(stack, header.stored_size)
    looked_for = {writable(name) for name in people}
    for entry, item in _ours(top):
        face = _face_under(item.region.upright(header.orientation), verdicts)
        is_wanted = face in wanted and wanted[face].name == entry.region.name
        if face is not None and is_wanted and _may_stay(entry, item, header):
            del wanted[face]
        elif item.is_annotated:
            if face is not None:
                wanted.pop(face, None)
        elif entry.region.name in looked_for | statements.names or (
            face is not None and _is_spoken_for(face, entry, verdicts, statements, wanted)
        ):
            _retire(top, entry)
    for region in wanted.values():
        _name(top, region.stored(header.orientation), header.stored_size)
    _finish(top, header.stored_size, removed=had_regions)


def _wanted(
    verdicts: Sequence[Verdict], people: Collection[str], statements: Statements, pets: list[Region]
) -> dict[int, Region]:
    """Return the regions that kfda should have written, by the indices of their faces."""
    wanted = {}
    for face, (region, answered) in enumerate(verdicts):
        name = writable(region.name)
        is_theirs = face in statements.tagged or face in statements.suspects
        is_theirs |= any(region.agreement(pet) > PET_OVERLAP for pet in pets)
        # After a person deleted a name, only their own answer puts one there again.
        is_refused = bool(statements.deleted.get(face)) and not answered
        if region.name in people and name not in statements.names and not (is_theirs or is_refused):
            wanted[face] = region._replace(name=name)
    return wanted


def _ours(top: Layer) -> list[tuple[Entry, Item]]:
    pairs = [(top.ledger.entry_for(item, "named"), item) for item in top.packet.mwg()]
    return [(entry, item) for entry, item in pairs if entry and entry.region.name]


def _face_under(region: Region, verdicts: Sequence[Verdict]) -> int | None:
    overlaps = [region.agreement(verdict.region) for verdict in verdicts]
    return overlaps.index(max(overlaps)) if any(overlaps) else None


def _may_stay(entry: Entry, item: Item, header: Header) -> bool:
    """Say whether a region that has the right name needs no writing again."""
    is_spelled = spelled(item.name) in (item.name, rdf.raw_text(item.element, NAME))
    is_current = entry.has_box(item.region) and same_shape(entry.frame, header.stored_size)
    return is_spelled and is_current


def _is_spoken_for(
    face: int,
    entry: Entry,
    verdicts: Sequence[Verdict],
    statements: Statements,
    wanted: dict[int, Region],
) -> bool:
    """Say whether a face must lose the name of somebody who was not even looked for."""
    region, answered = verdicts[face]
    if answered:
        return writable(region.name) != entry.region.name or face in statements.tagged
    return face in wanted or face in statements.tagged or bool(statements.deleted.get(face))


def _retire(top: Layer, entry: Entry) -> None:
    """Remove a region of ours with its entry, and any repeat of it in Microsoft's list."""
    items = [item for item in top.packet.mwg() + top.packet.microsoft() if entry.matches(item)]
    if any(item.is_annotated for item in items):
        return
    for item in items:
        rdf.remove(item.element)
    top.ledger.entries = [other for other in top.ledger.entries if other != entry]


def _name(top: Layer, region: Region, size: Size) -> None:
    """Add a region. It takes the place of any that a person had deleted there."""
    edited = top.ledger.edited(top.packet.mwg())
    overruled = [entry for entry in edited if entry.region.agreement(region)]
    for entry in overruled:
        _retire(top, entry)
    revision = max((entry.revision + 1 for entry in overruled), default=0)
    top.ledger.entries.append(Entry("named", region, size, revision))
    top.packet.append(new_item(region, NAMED + region.name))


def _finish(top: Layer, size: Size, removed: bool) -> None:
    """Put the list into the form that libraries need, and write the ledger."""
    packet, ledger = top.packet, top.ledger
    edited = ledger.edited(packet.mwg())
    for repeat in packet.microsoft():
        if any(entry.matches(repeat) for entry in edited):
            rdf.remove(repeat.element)
    placeholders = [item for item in packet.mwg() if item.description == PLACEHOLDER]
    items = [item for item in packet.mwg() if item.description != PLACEHOLDER]
    if items:
        for placeholder in placeholders:
            rdf.remove(placeholder.element)
    elif removed and not placeholders:
        packet.append(new_item(Region("", 0.5, 0.5, 1, 1), PLACEHOLDER, "Focus"))
    # digiKam stops reading at the first region that has no name.
    first_unnamed = None
    for item in items:
        if not item.name and first_unnamed is None:
            first_unnamed = item.element
        elif item.name and first_unnamed is not None and _was_put_by_us(top, item):
            first_unnamed.addprevious(item.element)
    all_ours = all(ledger.entry_for(item, "named") for item in items)
    is_stale = all_ours and not same_shape(packet.frame or size, size)
    if packet.lists_regions and (packet.frame is None or is_stale):
        packet.set_frame(size)
    ledger.write(packet)


def _was_put_by_us(top: Layer, item: Item) -> bool:
    return bool(top.ledger.entry_for(item, "named") or top.ledger.entry_for(item, "copied"))
