"""Files that hold several pictures: videos, animations, and TIFFs of several pages."""

from collections.abc import Generator, Iterator
from itertools import count

from PIL import ExifTags, Image

from kfda_face.base.errors import ImageError
from kfda_face.media.decoding import upright_size
from kfda_face.media.formats import ANIMATED_SUFFIXES, TIFF_SUFFIXES, VIDEO_SUFFIXES
from kfda_face.media.pictures import Picture
from kfda_face.media.videos import next_due, video_frames, video_taken

USUAL_DELAY = 100
"""Milliseconds for which browsers show a frame that asks for 10 or fewer."""
_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")  # The other pictures of a JPEG are no frames.
_PREVIEW_OR_MASK = 0b101  # Bits of a TIFF page's NewSubfileType.


def is_video(path: str) -> bool:
    """Say whether a file is read frame by frame. It is opened only if its name leaves a doubt."""
    name = path.lower()
    if name.endswith(VIDEO_SUFFIXES):
        return True
    return name.endswith((*ANIMATED_SUFFIXES, *TIFF_SUFFIXES)) and has_frames(path)


def has_frames(content: str | bytes) -> bool:
    """Say whether an image file is an animation, or has several pages."""
    try:
        with Picture(content).opened() as image:
            if image.format == "TIFF":
                return any(page > 0 for page in _pages(image))
            return image.format in _ANIMATED_FORMATS and getattr(image, "is_animated", False)
    except ImageError:  # Reading it as a photo will report what is wrong.
        return False


def frames_of(content: str | bytes, start: float = 0) -> Generator[tuple[float, Picture]]:
    """Yield the frames to scan from `start` on, each with its time in seconds or its page from 0.

    A damaged or cut file raises an `ImageError`, after the frames that could be read.
    """
    if isinstance(content, str) and content.lower().endswith(VIDEO_SUFFIXES):
        yield from video_frames(content, start)
        return
    with Picture(content).opened() as image:
        frames = _tiff_frames(image) if image.format == "TIFF" else _animation_frames(image)
        found = False
        for time, frame in frames:
            if time >= start:
                found = True
                yield time, Picture(frame)
    if not found:
        raise ImageError("It has no frame that shows anything.", "Use a photo of a face.")


def date_taken(content: str | bytes) -> str | None:
    """Return when a photo or video was taken, without decoding it."""
    try:
        if isinstance(content, str) and content.lower().endswith(VIDEO_SUFFIXES):
            return video_taken(content)
        return Picture(content).taken
    except ImageError:
        return None


def _pages(image: Image.Image) -> Iterator[int]:
    """Turn to each page of a TIFF, and yield its number. A scanner's preview is no page."""
    numbers = count()
    for position in range(getattr(image, "n_frames", 1)):
        image.seek(position)
        kind = getattr(image, "tag_v2", {}).get(ExifTags.Base.NewSubfileType, 0)
        if not kind & _PREVIEW_OR_MASK:
            yield next(numbers)


def _tiff_frames(image: Image.Image) -> Iterator[tuple[float, Image.Image]]:
    for page in _pages(image):
        upright_size(image)  # Refuses a page that is too large to decode.
        yield float(page), image.copy()


def _animation_frames(image: Image.Image) -> Iterator[tuple[float, Image.Image]]:
    """Sample as from a video. An animation may be very short, so blank frames take no turn."""
    upright_size(image)
    elapsed = 0.0
    due = 0.0
    for position in range(getattr(image, "n_frames", 1)):
        image.seek(position)
        image.load()
        time = round(elapsed / 1000, 3)
        if time >= due and image.convert("L").getcolors(1) is None:
            due = next_due(time)
            yield time, image.copy()
        delay = image.info.get("duration") or 0
        elapsed += delay if delay > 10 else USUAL_DELAY
