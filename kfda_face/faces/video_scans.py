"""Scan photos and videos alike: a video is one scan, whose faces carry their times."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from PIL import Image

from kfda_face.base.errors import ImageError
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Face, Scan
from kfda_face.faces.scanning import SEARCHES_FOR_PROCESSES, Scanner
from kfda_face.media.sources import Source
from kfda_face.media.videos import frames_of, is_video


def holds_video(source: Source) -> bool:
    """Say whether a source is a video file."""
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
    faces: list[Face] = []
    size, error = (0, 0), None

    def frames() -> Iterator[tuple[float, Image.Image]]:
        nonlocal size, error
        try:
            for time, image in frames_of(str(source.path)):
                size = image.size
                yield time, image
        except ImageError as cause:  # The frames that are under way still count.
            error = str(cause)

    # Items are held until there are enough for processes, and frames are too large to hold many.
    processes_from = scanner.processes_from and SEARCHES_FOR_PROCESSES
    for found in workers.map(partial(_scan_frame, scanner), frames(), "frame", processes_from):
        faces += found
    return Scan(source.file, tuple(faces), size, error=error)


def _scan_frame(scanner: Scanner, frame: tuple[float, Image.Image]) -> list[Face]:
    """Return a frame's faces. A blank frame, which is an error in a photo, just has none."""
    time, image = frame
    return [replace(face, time=time) for face in scanner(Source("", image)).faces]
