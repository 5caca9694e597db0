"""Scan photos and videos alike: a video is one scan, whose faces carry their times."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import cast

from kfda_face.base.errors import ImageError
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Face, Scan
from kfda_face.faces.scanning import SEARCHES_FOR_PROCESSES, Scanner
from kfda_face.media.frames import date_taken, frames_of, has_frames, is_video
from kfda_face.media.pictures import Picture
from kfda_face.media.sources import Source


def holds_video(source: Source) -> bool:
    """Say whether a source is a video, an animation, or a TIFF of several pages."""
    if isinstance(source.content, bytes):
        return has_frames(source.content)
    return isinstance(source.content, str) and is_video(source.content)


def scan_files(scanner: Scanner, sources: Iterable[Source], workers: Workers) -> Iterator[Scan]:
    """Yield one scan for each photo or video, in order."""
    for videos, run in groupby(sources, holds_video):
        alike: Iterable[Source] = run
        if videos:
            yield from (_scan_video(scanner, source, workers) for source in alike)
        else:  # A list has a length, for the progress bar.
            yield from scanner.scan(list(alike) if isinstance(sources, list) else alike, workers)


def _scan_video(scanner: Scanner, source: Source, workers: Workers) -> Scan:
    content = cast(str | bytes, source.content)
    faces: list[Face] = []
    size = (0, 0)
    error = None

    def frames() -> Iterator[tuple[float, Picture]]:
        nonlocal size, error
        try:
            for time, picture in frames_of(content):
                width, height = picture.size
                size = max(size[0], width), max(size[1], height)  # A TIFF's pages may differ.
                yield time, picture
        except ImageError as cause:  # The frames that are under way still count.
            error = str(cause)

    # Items are held until there are enough for processes, and frames are too large to hold many.
    processes_from = scanner.processes_from and SEARCHES_FOR_PROCESSES
    for found in workers.map(partial(_scan_frame, scanner), frames(), "frame", processes_from):
        faces += found
    return Scan(source.file, tuple(faces), size, error=error, taken=date_taken(content))


def _scan_frame(scanner: Scanner, frame: tuple[float, Picture]) -> list[Face]:
    """Return a frame's faces. A blank frame, which is an error in a photo, just has none."""
    time, picture = frame
    try:
        return [replace(face, time=time) for face in scanner.scan_picture("", picture).faces]
    except ImageError:
        return []
