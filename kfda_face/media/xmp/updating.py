"""Bring the regions that kfda names in a sidecar up to date, and touch no others."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.embedded import Header, header_of, packets_in, with_metadata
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
from kfda_face.media.xmp.items import DESCRIPTION, NAME, NAMED, Item, spelled, writable
from kfda_face.media.xmp.layers import Layer, Stack
from kfda_face.media.xmp.ledger import Entry
from kfda_face.media.xmp.own_regions import add, finish, own_regions, retire
from kfda_face.media.xmp.packet import Packet
from kfda_face.media.xmp.regions import Region, same_shape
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


def _update(
    photo: str, packet: Packet, verdicts: Sequence[Verdict], people: Collection[str]
) -> None:
    with with_metadata(photo) as image:
        header = header_of(image)
        embedded = packets_in(image)
        exif = exif_fields(image, photo)
        is_dated = has_exif_date(image)
    short = short_sidecar(photo)
    sidecars = [packet, short] if short else [packet]
    stack = stack_of(sidecars + embedded, header)
    top = stack.layers[0]
    plan = _Plan(stack, header, verdicts, people)
    if not (plan.wanted or top.ledger.is_written or top.ledger.is_released_form):
        return
    had_regions = bool(packet.mwg())
    if not packet.property_names():
        top.ledger.inherits = True
    if top.ledger.inherits:
        inherit_properties(top, short, embedded, exif, is_dated)
    inherit_regions(stack, header.stored_size)
    plan.carry_out(top)
    finish(top, header.stored_size, removed=had_regions)


class _Plan:
    """The names that one photo's faces are to have from kfda. Faces are known by their indices."""

    def __init__(
        self, stack: Stack, header: Header, verdicts: Sequence[Verdict], people: Collection[str]
    ) -> None:
        self._header = header
        self._faces = [region._replace(name=writable(region.name)) for region, _ in verdicts]
        self._answered = {face for face, verdict in enumerate(verdicts) if verdict.answered}
        self._said = Statements(tags_of(stack, header), self._faces)
        self._given = {name.casefold() for name in self._said.names}
        self._people = people
        self._pets = [
            item.region.upright(header.orientation)
            for layer in stack.layers
            for item in stack.mwg[layer]
            if item.kind == "pet" and not stack.is_deleted(item, layer)
        ]
        self.wanted = {
            face
            for face, verdict in enumerate(verdicts)
            if verdict.region.name in people and self._may_name(face)
        }

    def carry_out(self, top: Layer) -> None:
        """Remove the regions of ours that are out of date, and add those that are missing."""
        missing = set(self.wanted)
        for entry, item in own_regions(top):
            face = item.region.upright(self._header.orientation).best_of(self._faces)
            is_right = face in missing and self._is_up_to_date(face, entry, item)
            if is_right or item.is_annotated:
                missing -= {face}
            elif self._must_go(face, entry.region.name):
                retire(top, entry)
        for face in sorted(missing):
            if face in self._said.nobody and not self._unmark(top, face):
                continue
            region = self._faces[face].stored(self._header.orientation)
            add(top, region, self._header.stored_size)

    def _may_name(self, face: int) -> bool:
        region = self._faces[face]
        if region.name.casefold() in self._given or face in self._said.suspects:
            return False
        if face in self._answered:
            return face not in self._said.tagged or face in self._said.nobody
        is_pet = any(region.agreement(pet) > PET_OVERLAP for pet in self._pets)
        return not (is_pet or self._is_theirs(face))

    def _is_theirs(self, face: int) -> bool:
        """Say whether a person tagged a face, or took a name off it."""
        return face in self._said.tagged or bool(self._said.deleted.get(face))

    def _is_up_to_date(self, face: int, entry: Entry, item: Item) -> bool:
        """Say whether a region can stay. One that still marks its face is not moved."""
        is_spelled = spelled(item.name) in (item.name, rdf.raw_text(item.element, NAME))
        is_in_frame = entry.has_box(item.region) and same_shape(
            entry.frame, self._header.stored_size
        )
        return entry.region.name == self._faces[face].name and is_spelled and is_in_frame

    def _must_go(self, face: int | None, name: str) -> bool:
        """Say whether to remove a name. That of somebody who was not looked for mostly stays."""
        if name.casefold() in self._given or name in map(writable, self._people):
            return True
        if face is None:
            return False
        if face in self._answered and self._faces[face].name == name:
            return face in self._said.tagged
        return face in self._answered or face in self.wanted or self._is_theirs(face)

    def _unmark(self, top: Layer, face: int) -> bool:
        """Remove "Unknown" from a face that the user has since named, unless more would go."""
        mark = self._said.tagged[face].stored(self._header.orientation)
        items = top.packet.mwg() + top.packet.microsoft()
        marks = [item for item in items if item.name == mark.name and item.region.agreement(mark)]
        for item in marks:
            if item.description.startswith(NAMED):
                rdf.drop(item.element, DESCRIPTION)
        if any(item.is_annotated for item in marks):
            return False
        for item in marks:
            rdf.remove(item.element)
        return True
