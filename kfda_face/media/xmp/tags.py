"""What people have said about the faces in a photo: in its sidecars, or in the file itself."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from kfda_face.media.frames import is_video
from kfda_face.media.xmp.embedded import (
    Header,
    header_of,
    may_embed_tags,
    packets_in,
    with_metadata,
)
from kfda_face.media.xmp.files import is_sealed, read_sidecar, short_sidecar, sidecar_at
from kfda_face.media.xmp.regions import Region, Size

if TYPE_CHECKING:
    from kfda_face.media.xmp.items import Item
    from kfda_face.media.xmp.layers import Layer, Stack
    from kfda_face.media.xmp.ledger import Entry
    from kfda_face.media.xmp.packet import Packet


class Tag(NamedTuple):
    """A region as its list gives it."""

    region: Region
    names_somebody: bool = True  # Not so "Unknown" or "Ignored".
    deleted: bool = False  # Whether a person deleted it from a list above.


class TagList(NamedTuple):
    """Tags that one program wrote together, and that so share a frame."""

    tags: list[Tag]
    frame: Size | None = None  # The size of picture that they claim to be for.
    as_stored: bool = False  # Whether they are known to be in the stored orientation.


@dataclass(frozen=True)
class Tags:
    """All that people said about one photo."""

    lists: list[TagList]  # The weightiest first.
    edited: list[Entry]  # The regions of kfda's that a person changed or deleted.
    header: Header

    def named(self) -> list[Region]:
        """Return the named faces, upright if they follow the standard. The first name counts."""
        regions: list[Region] = []
        earlier: list[Region] = []
        for tag_list in self.lists:
            live = [tag for tag in tag_list.tags if not tag.deleted]
            names = {region.name for region in earlier}
            for region, names_somebody, _ in live:
                rivals = earlier + [other for other in regions if other.name == region.name]
                is_new = region.name not in names and not any(map(region.agreement, rivals))
                if names_somebody and is_new:
                    regions.append(region)
            earlier += [tag.region for tag in live]
        return [region.upright(self.header.orientation) for region in regions]


class TaggedRegion(Region):
    """A named face, with all the tags of its photo. Only together do they settle their frame."""

    tags: Tags


def tagged_faces(photo: str) -> list[TaggedRegion]:
    """Return the faces that people named, upright. Raises an `ImageError` for broken XMP."""
    tags = read_tags(photo)
    if tags is None:
        return []
    regions = [TaggedRegion(*region) for region in tags.named()]
    for region in regions:
        region.tags = tags
    return regions


def read_tags(photo: str, embeds: bool | None = None) -> Tags | None:
    """Read photo.jpg.xmp, photo.xmp and the photo. None, and quickly, if nobody said anything.

    embeds: what `may_embed_tags` says of the photo, if that is known.
    """
    if embeds is None:
        embeds = may_embed_tags(photo)
    own = sidecar_at(photo)
    short = short_sidecar(photo)
    if not embeds and short is None and (own is None or is_sealed(own)):
        return None
    sidecars = [read_sidecar(own)] if own else []
    if short:
        sidecars.append(short)
    from kfda_face.media.xmp.layers import Layer

    if not embeds and all(Layer(packet).is_untouched for packet in sidecars):
        return None
    if is_video(photo):
        return None
    with with_metadata(photo) as image:
        header = header_of(image)
        embedded = packets_in(image)
    return tags_of(stack_of(sidecars + embedded, header), header)


def stack_of(packets: list[Packet], header: Header) -> Stack:
    """Lay a photo's packets over each other, the weightiest first."""
    from kfda_face.media.xmp.layers import Stack

    for packet in packets:
        packet.photo_size = header.stored_size
    return Stack(packets)


def tags_of(stack: Stack, header: Header) -> Tags:
    """Return what people said in these layers."""
    lists = []
    edited = []
    repeated = _repeated_copies(stack)
    for layer in stack.layers:
        changed = layer.ledger.edited(layer.packet.mwg())
        edited += changed
        items = [item for item in stack.mwg[layer] if item not in repeated]
        # A region that began as ours is in our frame, whichever the others are in.
        for entry in changed:
            heirs = [item for item in items if item.region.agreement(entry.region)]
            items = [item for item in items if item not in heirs]
            lists.append(TagList(_tags(heirs, layer, stack), entry.frame, as_stored=True))
        lists.append(TagList(_tags(items, layer, stack), layer.packet.frame))
        lists.append(TagList(_tags(stack.microsoft[layer], layer, stack)))
    return Tags([one for one in lists if one.tags], edited, header)


def _tags(items: list[Item], layer: Layer, stack: Stack) -> list[Tag]:
    return [
        Tag(item.region, item.names_somebody, stack.is_deleted(item, layer))
        for item in items
        if item.is_tag
    ]


def _repeated_copies(stack: Stack) -> list[Item]:
    """Return our untouched copies whose originals are still there. Those are read instead."""
    if not stack.layers:
        return []
    top = stack.layers[0]
    originals = [item for item, _ in stack.below_top_list()]
    repeated = [copy for copy in map(stack.renamed_copy, originals) if copy]
    for copy in stack.mwg[top]:
        entry = top.ledger.entry_for(copy, "copied")
        if entry and any(map(entry.matches, originals)):
            repeated.append(copy)
    return repeated
