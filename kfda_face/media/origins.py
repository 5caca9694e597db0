"""Which photo, and which face in it, one of `group`'s files shows. The file's own XMP says."""

import json
import re
from html import escape, unescape
from pathlib import Path
from typing import Any, NamedTuple

from kfda_face.base.errors import ImageError
from kfda_face.base.output_folder import FIRST_GROUP_LIST
from kfda_face.base.text import printable
from kfda_face.media.pictures import Picture

_START = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-'
    'syntax-ns#"><rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'dc:source="'
)
_END = ' xmlns:crop="urn:kfda:crop" crop:origin="{}"/></rdf:RDF></x:xmpmeta>'
# A program that rewrites the XMP may make an element of the attribute.
_ORIGIN = re.compile(r"""crop:origin(?:="([^"]*)"|='([^']*)'|>([^<]+)<)""")


class Origin(NamedTuple):
    """A face in a photo or video."""

    file: str  # An absolute path, unless the photo was in memory.
    box: tuple[int, int, int, int] | None  # Left, top, width and height; None for a whole frame.
    time: float | None  # Seconds into a video.

    def as_xmp(self) -> bytes:
        """Return a packet with the path for people to read, and all of this for `origin_of`."""
        source = escape(printable(self.file))
        exact = escape(json.dumps(self._asdict()))
        return f'{_START}{source}"{_END.format(exact)}'.encode()


def origin_of(path: str) -> Origin | None:
    """Return where a face that `group` wrote is from, or None for any other file."""
    try:
        with Picture(path).opened() as image:
            packet = image.info.get("xmp", b"") if image.format == "JPEG" else b""
        text = packet.decode(errors="replace")
        if found := _ORIGIN.search(text):
            return _origin(json.loads(unescape("".join(found.groups("")))))
        return _listed(Path(path).absolute()) if text.startswith(_START) else None
    except ImageError, OSError, ValueError, TypeError, KeyError, AttributeError:
        return None


def _listed(crop: Path) -> Origin | None:
    """Look a crop up in the list in which the first release kept the boxes."""
    for folder in crop.parents:
        if (folder / FIRST_GROUP_LIST).is_file():
            for name, record in json.loads((folder / FIRST_GROUP_LIST).read_bytes()).items():
                if name.endswith(f"/{crop.name}"):
                    return _origin(record)
    return None


def _origin(record: dict[str, Any]) -> Origin:
    if record["box"] is None:
        return Origin(str(record["file"]), None, record["time"])
    left, top, width, height = map(int, record["box"])
    return Origin(str(record["file"]), (left, top, width, height), record["time"])
