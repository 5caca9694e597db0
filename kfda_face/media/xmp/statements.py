"""What a person said in XMP about each face that was found in a photo."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kfda_face.media.xmp.placing import Placement, place
from kfda_face.media.xmp.regions import Region, Size
from kfda_face.media.xmp.tags import TagList, Tags, read_tags

type Rectangle = tuple[int, int, int, int]


class Said(NamedTuple):
    """A person's word on one face. Names that kfda wrote are never one."""

    name: str | None = None
    rejected: frozenset[str] = frozenset()  # The names that they deleted or replaced.
    nobody: bool = False  # Whether they marked it "Unknown" or "Ignored".
    ignored: bool = False  # Whether it was the second.
    stamp: str = ""  # Changes when they say something new about the face, and only then.


class Statements:
    """A photo's tags, matched to its faces. Faces are known by their indices."""

    def __init__(self, tags: Tags, faces: Sequence[Region]) -> None:
        self.tagged: dict[int, Region] = {}
        """The tag that counts for each face, upright if it follows the standard."""
        self.suspects: set[int] = set()
        """The faces that a tag may mean, although that is not settled."""
        self.doubts: dict[str, str] = {}
        """For each name whose face is not settled, why not."""
        self.names: set[str] = set()
        """All the names that people gave, also where no face was found."""
        self.deleted: dict[int, dict[str, int]] = defaultdict(dict)
        """The names that were taken off each face, with the revisions of their entries."""
        self.nobody: set[int] = set()
        """The faces whose tag is a word such as "Unknown"."""
        for tag_list in tags.lists:
            self._add(tag_list, place(tag_list, faces, tags.header), tags.header.orientation)
        for entry in tags.edited:
            region = entry.region.upright(tags.header.orientation)
            face = region.best_of(faces)
            if face is not None:
                self.deleted[face][region.name] = entry.revision

    def _add(self, tag_list: TagList, placement: Placement, orientation: int) -> None:
        """Take in a list, as far as weightier ones have not spoken of its names and faces."""
        earlier_names = set(self.names)
        for number, (region, names_somebody, deleted) in enumerate(tag_list.tags):
            face = placement.faces.get(number)
            if deleted and names_somebody and face is not None:
                self.deleted[face][region.name] = 0
            if deleted or region.name in earlier_names:
                continue
            if names_somebody:
                self.names.add(region.name)
            if face is None:
                if placement.doubt:
                    self.doubts[region.name] = placement.doubt
            elif face not in self.tagged and face not in self.suspects:
                self.tagged[face] = region.upright(orientation)
                if not names_somebody:
                    self.nobody.add(face)
        if any(tag.region.name not in earlier_names for tag in tag_list.tags):
            self.suspects |= placement.suspects - set(placement.faces.values())

    def about(self, face: int) -> Said | None:
        """Return the person's word on a face, if they gave one."""
        from kfda_face.media.xmp.items import IGNORED

        word = self.tagged[face].name if face in self.tagged else ""
        nobody = face in self.nobody
        # A box that was only resized, or moved to where no face was found, keeps its name.
        elsewhere = {tag.name for other, tag in self.tagged.items() if other != face}
        kept = (self.names - elsewhere) | {word, ""}
        deleted = {name: n for name, n in self.deleted.get(face, {}).items() if name not in kept}
        if not word and not deleted:
            return None
        # A name may be deleted, or a face called Unknown, again after kfda wrote an answer there.
        revision = max(self.deleted[face].values(), default=0)
        return Said(
            name=None if nobody else word or None,
            rejected=frozenset(deleted),
            nobody=nobody,
            ignored=word.lower() in IGNORED,
            stamp=f"{word or sorted(self.deleted[face])} {revision}",
        )


def regions_of(boxes: Sequence[Rectangle | None], size: Size) -> list[Region]:
    """Return boxes in the upright picture's pixels as regions. None is the whole picture."""
    return [Region.around("", box or (0, 0, *size), size) for box in boxes]


def said_about(
    photo: str, boxes: Sequence[Rectangle | None], size: Size, embeds: bool | None = None
) -> dict[int, Said]:
    """Return what people said about the faces of a photo, by their indices in `boxes`.

    boxes: all the faces that were found, since together they settle what the tags mean.
    embeds: what `may_embed_tags` said of the photo, if that was kept. Then it need not be opened.
    Raises an `ImageError` for XMP that cannot be read.
    """
    tags = read_tags(photo, embeds) if boxes else None
    if tags is None:
        return {}
    statements = Statements(tags, regions_of(boxes, size))
    words = {face: statements.about(face) for face in range(len(boxes))}
    return {face: said for face, said in words.items() if said}
