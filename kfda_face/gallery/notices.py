"""What is worth telling a user about a gallery that has just changed."""

from collections.abc import Iterator, Sequence

from kfda_face.base.arrays import repeated
from kfda_face.base.text import count_of, some_of
from kfda_face.gallery.model import Model, Photo
from kfda_face.media.sources import PathLike


def training_notices(model: Model, photos: Sequence[Photo], path: PathLike | None) -> Iterator[str]:
    """Count the repeated images among `photos`, and name those filed under two people."""
    groups = [[photos[i] for i in group] for group in repeated(photo.digest for photo in photos)]
    for group in groups:
        if len({photo.person for photo in group}) > 1:
            yield f"One image is filed under several people: {some_of([p.source for p in group])}."
    if repeats := sum(len(group) - len({photo.person for photo in group}) for group in groups):
        yield f"Found {count_of(repeats, 'duplicate image')}; `kfda audit` lists them."
