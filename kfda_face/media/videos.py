"""A few upright frames a second from a video, one at a time. Needs the [video] extra."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from kfda_face.base.errors import ImageError
from kfda_face.media.dates import video_date
from kfda_face.media.formats import require
from kfda_face.media.pictures import Picture

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

INTERVAL = 0.5
"""Seconds from one sampled frame to the next."""
SHORTFALL = 0.5
"""A file whose contents end this many seconds before its header says they do has been cut."""
FRAME_DETAIL = 3200
"""Larger frames are reduced by a whole factor that keeps so long a side, which halves 8K."""
LEADS = (0, 2, 30)
"""Seconds before a frame to seek to, in turn: in MTS and MPG, seeking may overshoot."""
# Naming the formats keeps a playlist in disguise from opening other files or addresses.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv",
    "protocol_whitelist": "file",
}
_AGAIN = "Copy or export it again."
_SHOWN = {  # By the upper left 2 x 2 of the display matrix.
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


def next_due(time: float) -> float:
    """Return when the frame after one at this time is to be sampled."""
    return (time // INTERVAL + 1) * INTERVAL


def video_frames(path: str, start: float = 0) -> Generator[tuple[float, Picture]]:
    """Yield the first frame in each `INTERVAL` from `start`, with its time in seconds.

    A damaged or cut video raises an `ImageError`, after the frames that could be read.
    """
    for place in [start - lead for lead in LEADS if lead < start] + [0]:
        with _opened(path) as (container, stream):
            frames = _timed(container, stream, place)
            first = next(frames, None)
            if place and (first is None or first[0] > start):
                continue
            due = start
            upright = _Upright(stream)
            for time, frame in chain([first] if first else [], frames):
                if time >= due:
                    due = next_due(time)
                    yield time, upright(frame)
            if due == start:
                raise ImageError("The video has no frame that can be read.", _AGAIN)
            return


def video_taken(path: str) -> str | None:
    """Return when a video was taken, if it says."""
    with _opened(path) as (container, stream):
        return video_date(stream.metadata | container.metadata)


def is_mirrored(path: str) -> bool:
    """Say whether a player shows a video as the mirror image of what is stored."""
    with _opened(path) as (container, stream):
        frame = next(_decoded(container, stream), None)
        if frame is None:
            return False
        a, b, c, d = _display_matrix(frame)
        return a * d - b * c < 0


@contextmanager
def _opened(path: str) -> Iterator[tuple[InputContainer, VideoStream]]:
    require("video")
    import av

    if os.path.exists(path) and not os.path.isfile(path):
        raise ImageError("It is not a regular file.", "Give a video file.")
    try:
        with av.open(f"file:{path}", container_options=_OPTIONS) as file:
            stream = file.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                raise ImageError("It has no video that can be decoded.", "Export it as H.264.")
            stream.codec_context.thread_type = "AUTO"
            if (stream.average_rate or 0) * INTERVAL >= 10:
                stream.codec_context.skip_frame = "NONREF"  # Frames that no other depends on.
            yield file, stream
    except (FileNotFoundError, PermissionError) as error:
        raise ImageError(f"{error.strerror}.", "Check the path and its permissions.") from None
    except av.FFmpegError as error:
        problem = f"The video is damaged, cut short or of another kind ({error.strerror})."
        raise ImageError(problem, _AGAIN) from None


def _timed(
    container: InputContainer, stream: VideoStream, place: float
) -> Iterator[tuple[float, VideoFrame]]:
    """Yield the frames from about `place` seconds on, with their times."""
    origin = (container.start_time or 0) / 1e6
    if place and stream.time_base:
        container.seek(int((origin + place) / stream.time_base), stream=stream)
    stamp = 0
    for frame in _decoded(container, stream):
        # AVI has no presentation times, and in MPG only some frames have one.
        stamps = (
            (frame.dts, frame.pts) if container.format.name == "avi" else (frame.pts, frame.dts)
        )
        stamp = next((known for known in stamps if known is not None), stamp)
        seconds = float(stamp * (stream.time_base or 0)) - origin
        yield round(max(seconds, 0), 3), frame


def _decoded(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    """Decode all that can be decoded, then raise an error if that was not everything."""
    import av

    reached, damaged = 0.0, False
    for packet in container.demux():  # The sound too, which may outlast the picture.
        damaged |= packet.is_corrupt
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream:
            try:
                yield from stream.decode(packet)
            except av.InvalidDataError:
                damaged = True
    length = (container.duration or 0) / 1e6
    if reached < length - max(SHORTFALL, 2 / float(stream.average_rate or 1)):
        raise ImageError(f"The video is cut short, at {reached:.1f} of {length:.1f} s.", _AGAIN)
    if damaged:
        raise ImageError("Part of the video is damaged or cut off.", _AGAIN)


class _Upright:
    """Turns one stream's frames into pictures as a player shows them."""

    def __init__(self, stream: VideoStream) -> None:
        from av.video.reformatter import VideoReformatter

        self._converter = VideoReformatter()  # Setting one up costs as much as using it.
        self._stretch = stream.sample_aspect_ratio or 1  # Pixels may not be square.

    def __call__(self, frame: VideoFrame) -> Picture:
        width = round(frame.width * self._stretch)
        height = frame.height
        factor = max(max(width, height) // FRAME_DETAIL, 1)
        rgb = self._converter.reformat(frame, width // factor, height // factor, format="rgb24")
        image = Image.fromarray(rgb.to_ndarray())
        matrix = _display_matrix(frame)
        if matrix in _SHOWN:
            image = image.transpose(_SHOWN[matrix])
        turned = matrix[0] == 0
        return Picture(image, (height, width) if turned else (width, height))


def _display_matrix(frame: VideoFrame) -> tuple[int, int, int, int]:
    """Return the turn and mirroring that a frame is shown with, to the nearest quarter turn."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return 1, 0, 0, 1
    a, b, _, c, d = np.frombuffer(bytes(stored), np.int32)[:5].tolist()
    if abs(a) >= abs(b):
        return (-1 if a < 0 else 1), 0, 0, (-1 if d < 0 else 1)
    return 0, (-1 if b < 0 else 1), (-1 if c < 0 else 1), 0
