"""Whether images come from a studio, as the classic benchmarks do, or from everyday life."""

from collections.abc import Sequence
from contextlib import suppress

from kfda_face.base.errors import ImageError
from kfda_face.faces.crop_scanning import CROP_SIDE
from kfda_face.media.sources import Source


def is_studio_set(sources: Sequence[Source]) -> bool:
    """Say whether the readable images are all grey, and are all of one size or all small."""
    sizes: set[tuple[int, int]] = set()
    longest = 0
    for source in sources:
        with suppress(ImageError):
            header = source.header
            sizes.add(header.size)
            longest = max(longest, *header.size)
            if len(sizes) > 1 and longest > CROP_SIDE:
                return False
            if not (header.grey or source.read().looks_grey):
                return False
    return True
