"""Which faces stand for a person."""

from kfda_face.album.reviewing.labels import Labels
from kfda_face.base.arrays import evenly_spaced


class Covers:
    """Chooses a face for each person, and keeps to it while it has their name."""

    def __init__(self) -> None:
        self._chosen: dict[str, int] = {}

    def of(self, name: str, labels: Labels) -> int | None:
        """Return the face that stands for somebody, unless the album has none of theirs."""
        cover = self._chosen.get(name)
        if cover is not None and labels.name(cover) == name and labels.shown[cover]:
            return cover
        faces = labels.faces_of(name)
        if not len(faces):
            return None
        self._chosen[name] = int(faces[0])
        return self._chosen[name]

    def examples(self, name: str, labels: Labels, most: int) -> list[int]:
        """Return faces to compare a stranger with: the user's own choices, if there are any."""
        faces = labels.faces_of(name)
        confirmed = faces[labels.by_user[faces]]
        if not len(confirmed):
            return [int(face_id) for face_id in faces[:most]]
        return [int(face_id) for face_id in confirmed[evenly_spaced(len(confirmed), most)]]
