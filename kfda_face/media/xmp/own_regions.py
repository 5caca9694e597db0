"""Add and remove kfda's own regions in a sidecar, together with their entries in its ledger."""

from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.items import DESCRIPTION, NAMED, Item, new_item, writable
from kfda_face.media.xmp.layers import PLACEHOLDER, Layer
from kfda_face.media.xmp.ledger import Entry
from kfda_face.media.xmp.packet import Packet
from kfda_face.media.xmp.regions import Region, Size, same_shape


def own_regions(top: Layer) -> list[tuple[Entry, Item]]:
    """Return the regions that kfda named, and that are still as it wrote them."""
    pairs = [(top.ledger.entry_for(item, "named"), item) for item in top.packet.mwg()]
    return [(entry, item) for entry, item in pairs if entry and entry.region.name]


def retire(top: Layer, entry: Entry) -> None:
    """Remove a region of ours with its entry, and any repeat of it in Microsoft's list."""
    items = [item for item in top.packet.mwg() + top.packet.microsoft() if entry.matches(item)]
    if any(item.is_annotated for item in items):
        return
    for item in items:
        rdf.remove(item.element)
    top.ledger.entries = [other for other in top.ledger.entries if other != entry]


def add(top: Layer, region: Region, size: Size) -> None:
    """Add a region. It takes the place of any that a person had deleted there."""
    edited = top.ledger.edited(top.packet.mwg())
    overruled = [entry for entry in edited if entry.region.agreement(region)]
    for entry in overruled:
        retire(top, entry)
    revision = max((entry.revision + 1 for entry in overruled), default=0)
    top.ledger.entries.append(Entry("named", region, size, revision))
    top.packet.append(new_item(region, NAMED + region.name))


def finish(top: Layer, size: Size, removed: bool) -> None:
    """Put the list into the form that libraries need, and write the ledger."""
    packet = top.packet
    ledger = top.ledger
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
        retire(top, entry)
    for item in packet.mwg():
        if item.description == NAMED + name and item.name != name:
            rdf.drop(item.element, DESCRIPTION)
    finish(top, entries[0].frame, removed=True)


def _was_put_by_us(top: Layer, item: Item) -> bool:
    return bool(top.ledger.entry_for(item, "named") or top.ledger.entry_for(item, "copied"))
