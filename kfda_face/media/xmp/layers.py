"""A photo's packets, from its own sidecar down to the file itself, and whose each region is."""

from collections.abc import Sequence

from kfda_face.media.xmp.items import Item
from kfda_face.media.xmp.ledger import Ledger
from kfda_face.media.xmp.packet import Packet

PLACEHOLDER = "Left by kfda, so that libraries drop the names that it removed"
"""The description of a region that is no face. Immich keeps its faces if the list is empty."""


class Layer:
    """A packet with its ledger."""

    def __init__(self, packet: Packet) -> None:
        self.packet = packet
        self.ledger = Ledger.of(packet)

    @property
    def is_untouched(self) -> bool:
        """Whether it has no tags but those that kfda named, and all of those."""
        items = self.packet.mwg()
        if self.ledger.edited(items):
            return False
        tags = (item for item in items + self.packet.microsoft() if item.is_tag)
        return all(self.ledger.entry_for(item, "named") for item in tags)

    def lacks_on_purpose(self, item: Item) -> bool:
        """Say whether a person deleted here a region of a lower layer, given that it is missing."""
        if self.ledger.is_written:
            return self.ledger.has_met(item)
        if self.ledger.is_released_form:  # That version copied named faces, while it had any.
            return item.is_tag and item.names_somebody and bool(self.ledger.entries)
        # digiKam removes the whole list along with the last face.
        return self.packet.lists_regions or self.packet.is_from_digikam


class Stack:
    """The layers of one photo. Where they disagree, the upper one counts."""

    def __init__(self, packets: Sequence[Packet]) -> None:
        self.layers = [Layer(packet) for packet in packets]
        self.mwg = {layer: self._theirs(layer.packet.mwg()) for layer in self.layers}
        self.microsoft = {layer: self._theirs(layer.packet.microsoft()) for layer in self.layers}
        """Like `mwg`, each layer's regions without those that kfda named."""

    def is_deleted(self, item: Item, layer: Layer) -> bool:
        """Say whether a person deleted a layer's region from a list above it."""
        for upper in self.layers[: self.layers.index(layer)]:
            shown = self.mwg[upper] + self.microsoft[upper]
            if not is_among(item, shown) and upper.lacks_on_purpose(item):
                return True
        if item.microsoft and not is_among(item, self.mwg[layer]):
            return layer.ledger.has_met(item)
        return False

    def below_top_list(self) -> list[tuple[Item, Layer]]:
        """Return the regions that are not in the top layer's MWG list, the weightiest first."""
        top, *lower = self.layers
        found = [(item, top) for item in self.microsoft[top]]
        for layer in lower:
            found += [(item, layer) for item in self.mwg[layer] + self.microsoft[layer]]
        return found

    def renamed_copy(self, item: Item) -> Item | None:
        """Return our untouched copy of a lower region that a person has since given a new name."""
        top = self.layers[0]
        if not item.name or top.ledger.has_met(item) or is_among(item, self.mwg[top]):
            return None
        for copy in self.mwg[top]:
            same_place = copy.kind == item.kind and copy.region.agreement(item.region)
            if same_place and top.ledger.entry_for(copy, "copied"):
                return copy
        return None

    def _theirs(self, items: list[Item]) -> list[Item]:
        # A library may repeat our regions as Microsoft's, or in the photo: any ledger counts.
        return [
            item
            for item in items
            if item.description != PLACEHOLDER
            and not any(layer.ledger.entry_for(item, "named") for layer in self.layers)
        ]


def is_among(item: Item, others: Sequence[Item]) -> bool:
    """Say whether another list has this region. A name counts anywhere: frames may differ."""
    namesakes = [other for other in others if other.name == item.name]
    if item.names_somebody:
        return bool(namesakes)
    return any(one.region == item.region or one.region.agreement(item.region) for one in namesakes)
