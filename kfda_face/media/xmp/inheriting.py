"""Copy into a sidecar what it would hide: libraries read it in place of a photo's other metadata.

Nothing that was copied is removed again, since it may have become the last copy. What a person
changes or deletes in the sidecar stays so, and what they change elsewhere is followed.
"""

from copy import deepcopy

import xxhash
from lxml.etree import _Element as Element

from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.items import COPIED, DESCRIPTION, Item, new_area, new_item
from kfda_face.media.xmp.layers import Layer, Stack, is_among
from kfda_face.media.xmp.ledger import Entry, Role
from kfda_face.media.xmp.packet import REGIONS, Packet
from kfda_face.media.xmp.regions import Size

_NEVER_COPIED = (
    REGIONS,
    *(f"{{{web}://ns.microsoft.com/photo/1.2/}}RegionInfo" for web in ("http", "https")),
    rdf.tag("kfda:"),
    rdf.tag("photoshop:SidecarForExtension"),
)
_ABOUT_THE_FILE = (
    rdf.tag("xmpNote:"),
    rdf.tag("tiff:Orientation"),
    *(
        f"{{http://ns.google.com/photos/1.0/{part}/}}"
        for part in ("audio", "camera", "container", "depthmap", "image")
    ),
)
"""These describe or extend a photo's bytes, and in a sidecar would outlive a change to them."""
_DATES = (
    rdf.tag("xmp:CreateDate"),
    rdf.tag("exif:DateTimeOriginal"),
    rdf.tag("exif:DateTimeDigitized"),
    rdf.tag("exif:GPSTimeStamp"),
)
"""Given any of these in a sidecar, Immich drops the photo's own date and time zone."""


def inherit_properties(
    top: Layer, short: Packet | None, embedded: list[Packet], exif: Packet, has_exif_date: bool
) -> None:
    """Bring ratings, keywords, captions and the rest into a sidecar that kfda made.

    They come from `short`, which is photo.xmp, else the photo's XMP, else its EXIF and IPTC.
    """
    not_from_photo = _NEVER_COPIED + _ABOUT_THE_FILE + (_DATES if has_exif_date else ())
    offers = _properties([short] if short else [], _NEVER_COPIED)
    offers += _properties([*embedded, exif], not_from_photo)
    for name in dict.fromkeys(str(offer.tag) for offer in offers):
        candidates = [offer for offer in offers if offer.tag == name]
        digests = [_digest(candidate) for candidate in candidates]
        # The first digest is that of our copy, and the others are of all the values last met.
        copied, *met = top.ledger.fields.get(name, "").split(",")
        present = top.packet.get(name)
        is_untouched = copied == ("" if present is None else _digest(present))
        # A value that comes first only because a weightier one was stripped is not news.
        if is_untouched and digests[0] not in (copied, *met):
            top.packet.put(candidates[0])
            copied = digests[0]
        top.ledger.fields[name] = ",".join([copied or "none", *digests])


def _properties(packets: list[Packet], left_out: tuple[str, ...]) -> list[Element]:
    names = [(packet, name) for packet in packets for name in packet.property_names()]
    found = (packet.get(name) for packet, name in names if not name.startswith(left_out))
    return [element for element in found if element is not None and rdf.values(element)]


def inherit_regions(stack: Stack, size: Size) -> None:
    """Repeat in the top layer's MWG list the regions that are new below it, pets and all."""
    top = stack.layers[0]
    listed = list(stack.mwg[top])
    entries = []
    below = stack.below_top_list()
    deleted = [item for item, layer in below if stack.is_deleted(item, layer)]
    for item, layer in below:
        if top.ledger.has_met(item) or (item.microsoft and not item.is_tag):
            continue
        role: Role = "copied"
        outdated = stack.renamed_copy(item)
        if outdated and outdated in listed:
            _follow(top, outdated, item.name)
            listed[listed.index(outdated)] = item
            entries.append(Entry("copied", outdated.region._replace(name=item.name), size))
            role = "seen"
        elif item in deleted or _is_covered(item, listed, stack.mwg[layer]):
            role = "seen"
        else:
            frame = None if item.microsoft else layer.packet.frame
            if frame and not listed:
                top.packet.set_frame(frame)  # It shows whether the photo was cropped since.
            top.packet.append(_copy_of(item))
            listed.append(item)
        entries.append(Entry(role, item.region, size))
    top.ledger.entries += entries


def _follow(top: Layer, copy: Item, name: str) -> None:
    entry = top.ledger.entry_for(copy, "copied")
    top.ledger.entries = [other for other in top.ledger.entries if other != entry]
    if copy.description.startswith(COPIED):
        rdf.drop(copy.element, DESCRIPTION)
    top.packet.rename(copy, name)


def _is_covered(item: Item, listed: list[Item], neighbours: list[Item]) -> bool:
    """Say whether a weightier list has this name, or says who is at this place."""
    if not item.microsoft:
        listed = [other for other in listed if other not in neighbours]
    else:
        listed = [other for other in listed if not other.microsoft]
    rivals = (other for other in listed if other.kind == item.kind and other.name)
    return is_among(item, listed) or any(item.region.agreement(one.region) for one in rivals)


def _copy_of(item: Item) -> Element:
    if item.microsoft:
        return new_item(item.region)
    element = deepcopy(item.element)
    if not item.region.width:
        return element
    if not all(map(_is_written_as, item.coordinates, item.region[1:], strict=True)):
        rdf.put(element, new_area(item.region))  # Few programs read pixels or decimal commas.
    return element


def _is_written_as(text: str, share: float) -> bool:
    return "," not in text and float(text) == share


def _digest(element: Element) -> str:
    return xxhash.xxh32_hexdigest(repr(rdf.values(element)).encode())
