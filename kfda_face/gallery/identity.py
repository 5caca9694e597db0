"""Tell whether a photo is one that a model holds already."""

from collections.abc import Sequence
from contextlib import suppress

from kfda_face.base.errors import ImageError
from kfda_face.gallery.model import Model
from kfda_face.media.sources import Source


def stored_digests(model: Model, sources: Sequence[Source], digests: Sequence[str]) -> list[str]:
    """Return each photo's digest as the model has it, or unchanged if it has no such photo.

    Format 1 hashed the colour pixels for its network, and those photos may be gone, so
    no migration can hash them again.
    """
    found = list(digests)
    if model.setup.colour_digests:
        stored = {photo.digest for photo in model.photos}
        for index, source in enumerate(sources):
            with suppress(ImageError):
                picture = source.read()
                if (in_colour := picture.digest_of(picture.colour)) in stored:
                    found[index] = in_colour
    return found
