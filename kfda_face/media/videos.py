"""A few upright frames a second from a video, one at a time. Needs the [video] extra."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from PIL import Image

from kfda_face.base.errors import ImageError
from kfda_face.base.extras import how_to_install

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm")
INTERVAL = 0.5
"""Seconds from one sampled frame to the next."""
SHORTFALL = 0.5
"""A file whose contents end this many seconds before its header says they do has been cut."""
INSTALL = how_to_install("video")
_AGAIN = "Copy or export it again."


def is_video(path: str) -> bool:
    """Say whether a file's name is that of a video."""
    return path.lower().endswith(VIDEO_SUFFIXES)


def can_read_videos() -> bool:
    """Say whether PyAV is installed."""
    return find_spec("av") is not None


def frames_of(path: str, start: float = 0) -> Generator[tuple[float, Image.Image]]:
    """Yield the first frame in each `INTERVAL` from `start`, with its time in seconds.

    A damaged or cut video raises an `ImageError`, after the frames that could be read.
    """
    with _opened(path) as (container, stream):
        origin = (container.start_time or 0) / 1e6
        if start and stream.time_base:
            container.seek(int((origin + start) / stream.time_base), stream=stream)
        due, upright = start, _Upright(stream)
        for frame in _decoded(container, stream):
            if (time := round(max((frame.time or 0) - origin, 0), 3)) >= due:
                due = (time // INTERVAL + 1) * INTERVAL
                yield time, upright(frame)
        if due == start:
            raise ImageError("The video has no frame that can be read.", _AGAIN)


@contextmanager
def _opened(path: str) -> Iterator[tuple[InputContainer, VideoStream]]:
    if not can_read_videos():
        raise ImageError("Videos need the video extra.", INSTALL)
    import av

    if os.path.exists(path) and not os.path.isfile(path):
        raise ImageError("It is not a regular file.", "Give a video file.")
    # Naming the formats keeps a playlist in disguise from opening other files or addresses.
    options = {"format_whitelist": "mov,matroska", "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options) as file:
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


def _decoded(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    """Decode all that can be decoded, then raise an error if that was not everything."""
    import av

    reached, damaged = 0.0, False
    for packet in container.demux():  # The sound too, which may outlast the picture.
        damaged |= packet.is_corrupt
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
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

    def __call__(self, frame: VideoFrame) -> Image.Image:
        rgb = self._converter.reformat(frame, round(frame.width * self._stretch), format="rgb24")
        image = Image.fromarray(rgb.to_ndarray())
        return image.rotate(frame.rotation, expand=True) if frame.rotation else image
