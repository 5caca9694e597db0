"""The kinds of file that a photo library holds, by name, and what it takes to read each."""

from functools import cache
from importlib.util import find_spec

from kfda_face.base.errors import ImageError
from kfda_face.base.extras import how_to_install

TIFF_SUFFIXES = (".tif", ".tiff")
ANIMATED_SUFFIXES = (".gif", ".png", ".apng", ".webp", ".avif")
"""Of formats that hold either one picture or an animation."""
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".pgm", ".ppm", ".pbm", ".pnm", ".bmp"),
    *(".heic", ".heif", ".hif", ".jxl", *TIFF_SUFFIXES, *ANIMATED_SUFFIXES),
)
RAW_SUFFIXES = (
    *(".dng", ".nef", ".nrw", ".cr2", ".cr3", ".crw", ".arw", ".sr2", ".srf", ".raf", ".orf"),
    *(".rw2", ".pef", ".srw", ".rwl", ".3fr", ".iiq", ".erf", ".kdc", ".mrw", ".x3f"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".mts", ".m2ts"),
    *(".m2t", ".mpg", ".mpeg", ".mpe", ".vob", ".mod", ".tod", ".wmv", ".asf", ".flv", ".f4v"),
)
UNREAD_SUFFIXES = (
    *(".psd", ".psb", ".xcf", ".jp2", ".j2k", ".jxr", ".wdp", ".exr", ".tga", ".pcx", ".pcd"),
    *(".insp", ".insv", ".ogv", ".mxf", ".dv", ".rm", ".rmvb", ".mjpeg", ".gpr"),
    *(".ts", ".divx", ".m2v", ".360"),
)
"""Of photos and videos that are counted but not read."""

_MODULES = {"video": "av", "raw": "rawpy", "jxl": "pillow_jxl"}
_SUFFIXES = {"video": VIDEO_SUFFIXES, "raw": RAW_SUFFIXES, "jxl": (".jxl",)}
NOUNS = {"video": "video", "raw": "camera RAW file", "jxl": "JPEG XL file"}
"""What each extra reads."""


@cache
def has_extra(extra: str) -> bool:
    """Say whether an extra's library is installed."""
    return find_spec(_MODULES[extra]) is not None


def require(extra: str) -> None:
    """Raise an `ImageError` unless an extra's library is installed."""
    if not has_extra(extra):
        problem = f"It is a {NOUNS[extra]}, which needs the {extra} extra."
        raise ImageError(problem, how_to_install(extra))


def lacking_extras() -> dict[str, str]:
    """Return the extra for each suffix that cannot be read without installing one."""
    lacking = [extra for extra in _MODULES if not has_extra(extra)]
    return {suffix: extra for extra in lacking for suffix in _SUFFIXES[extra]}
