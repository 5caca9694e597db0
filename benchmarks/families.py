"""Paste the faces of Families in the Wild back into the group pictures that they were cut from."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from PIL import Image

SIDE, MARGIN = 224, 56
CELL = SIDE + 2 * MARGIN


class GroupPicture(NamedTuple):
    """A row of faces from one photo."""

    path: Path
    family: str
    people: list[str]  # From left to right, as in F0673-MID4.
    crops: list[Path]  # The file that each was pasted from.

    def place_of(self, box: tuple[int, int, int, int]) -> int:
        """Return which cell holds the centre of a box: left, top, width and height."""
        left, _, width, _ = box
        return (left + width // 2) // CELL

    def person_at(self, box: tuple[int, int, int, int]) -> str:
        """Return whose face a box is on."""
        return self.people[self.place_of(box)]


def group_pictures(
    families: Path, output: Path, only: Collection[str] | None = None
) -> list[GroupPicture]:
    """Write each photo as output/family/photo.jpg, unless it is there already, and list them.

    families: holds family/member/P00009_face3.jpg. only: the families to take; by default all.
    """
    crops_of = defaultdict(list)
    for crop in sorted(families.glob("*/*/P*_face*.jpg")):
        family = crop.parts[-3]
        if only is None or family in only:
            crops_of[family, crop.name.split("_")[0]].append(crop)

    pictures = []
    for (family, photo), crops in sorted(crops_of.items()):
        crops.sort(key=lambda crop: crop.name)
        path = output / family / f"{photo}.jpg"
        if not path.exists():
            _paste(crops, path)
        people = [f"{family}-{crop.parent.name}" for crop in crops]
        pictures.append(GroupPicture(path, family, people, crops))
    return pictures


def _paste(crops: list[Path], path: Path) -> None:
    canvas = Image.new("RGB", (CELL * len(crops), CELL), "grey")
    for place, crop in enumerate(crops):
        with Image.open(crop) as face:
            canvas.paste(face.convert("RGB").resize((SIDE, SIDE)), (place * CELL + MARGIN, MARGIN))
    path.parent.mkdir(parents=True, exist_ok=True)
    canvas.save(path, quality=92)
