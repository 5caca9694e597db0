"""When a photo or video was taken, by the camera's clock, as text that sorts."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from PIL import ExifTags, Image

_DATE = re.compile(r"\s*(\d{4})\D(\d\d?)\D(\d\d?)(?:[ T](\d\d):(\d\d)(?::(\d\d))?)?")
_UNSET = ("1904-01-01T00:00:00", "1970-01-01T00:00:00")  # Where clocks start.
_EXIF_TAGS = (ExifTags.Base.DateTimeOriginal, ExifTags.Base.DateTimeDigitized)
# Apple's is local time. The usual one should be UTC, but many cameras put local time in it.
_VIDEO_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date")


def photo_date(image: Image.Image) -> str | None:
    """Return the date in an opened image's EXIF. That of its last edit does not count."""
    try:
        exif = Image.Image.getexif(image)  # PNG's own method would decode the image.
        tags = {**exif.get_ifd(ExifTags.IFD.Exif)} if ExifTags.IFD.Exif in exif else {}
        return _first_date(*(tags.get(tag, exif.get(tag)) for tag in _EXIF_TAGS))
    except Exception:  # Pillow's parser fails with many kinds of exception.
        return None


def video_date(metadata: Mapping[str, str]) -> str | None:
    """Return the date in a video's metadata."""
    tags = {name.lower(): value for name, value in metadata.items()}
    return _first_date(*map(tags.get, _VIDEO_TAGS))


def _first_date(*values: object) -> str | None:
    for value in values:
        if isinstance(value, str) and (found := _DATE.match(value)):
            year, month, day, hour, minute, second = map(int, found.groups("0"))
            with suppress(ValueError):  # A camera whose clock is not set writes zeros.
                date = datetime(year, month, day, hour, minute, second).isoformat()
                if date not in _UNSET:
                    return date
    return None
