"""Decode a phone's HEIC, reduced, with FFmpeg where the [video] extra brings it.

That takes about half of libheif's time. It serves only the usual layout, a grid of 8-bit tiles
with JPEG's colours. libheif decodes every other file.
"""

import io
import math
import struct
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from PIL import Image

from kfda_face.media.formats import has_extra

if TYPE_CHECKING:
    from av import VideoFrame

_BT_601 = (2, 5, 6)  # The codes for its matrix. 2, "unspecified", is read as this too.
_FULL_RANGE = 2  # FFmpeg's code.
_TURNS = {
    ("irot", 90): Image.Transpose.ROTATE_90,
    ("irot", 180): Image.Transpose.ROTATE_180,
    ("irot", 270): Image.Transpose.ROTATE_270,
    ("imir", 0): Image.Transpose.FLIP_TOP_BOTTOM,
    ("imir", 1): Image.Transpose.FLIP_LEFT_RIGHT,
}


class _UnusualError(Exception):
    """The file is not laid out as a phone's."""


def primary_item(image: Image.Image) -> Any:
    """Return libheif's view of an opened HEIC, for what pillow-heif has no public way to tell."""
    return image._heif_file[image.tell()]._c_image  # type: ignore[attr-defined]


def is_cut_short(file: BinaryIO) -> bool:
    """Say whether a file ends inside its pixel data, which libheif would fill in silently."""
    end = file.seek(0, io.SEEK_END)
    start = 0
    while start + 16 <= end:
        file.seek(start)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
        size = long_size if size == 1 else size
        if kind == b"mdat" or size < 8:
            return bool(start + size > end)
        start += size
    return False


def reduced_heic(image: Image.Image, file: BinaryIO, factor: int) -> Image.Image | None:
    """Return the upright RGB pixels at a `factor`th of the size, or None to leave it to libheif."""
    if not (has_extra("video") and image.mode == "RGB" and image.info.get("tiling")):
        return None
    import av

    file.seek(0)
    try:
        return _decoded(image, file.read(), factor)
    except _UnusualError, av.FFmpegError, AttributeError, struct.error:
        return None


def _decoded(image: Image.Image, content: bytes, factor: int) -> Image.Image:
    item = primary_item(image)
    turns = [tuple(box[:2]) for box in item.transformations if tuple(box[:2]) != ("irot", 0)]
    if not set(turns) <= _TURNS.keys():
        raise _UnusualError
    sideways = sum(turn in (("irot", 90), ("irot", 270)) for turn in turns) % 2
    width, height = image.size[::-1] if sideways else image.size
    tiling = image.info["tiling"]
    ids = _tile_ids(content, item.item_id, tiling["num_columns"] * tiling["num_rows"])
    tiles = _tiles(content, ids)
    _check_colours(image.info.get("nclx_profile"), tiles[0])
    size = math.ceil(width / factor), math.ceil(height / factor)
    luma, *chroma = _planes(tiles, width, height)
    planes = [luma.reduce(factor), *(plane.resize(size, Image.Resampling.BOX) for plane in chroma)]
    pixels = Image.merge("YCbCr", planes).convert("RGB")
    for turn in turns:
        pixels = pixels.transpose(_TURNS[turn])
    return pixels


def _tile_ids(content: bytes, grid: int, count: int) -> tuple[int, ...]:
    """Read the box that lists a grid's tiles, row by row."""
    header = struct.pack(">I4sHH", 12 + 2 * count, b"dimg", grid, count)
    start = content.find(header)
    if start < 0:
        raise _UnusualError
    return struct.unpack_from(f">{count}H", content, start + len(header))


def _tiles(content: bytes, ids: tuple[int, ...]) -> list[VideoFrame]:
    """Decode these items. FFmpeg makes a stream of each, and one decoder serves them all."""
    import av

    with av.open(io.BytesIO(content), "r", format="mov") as container:
        streams = [stream for stream in container.streams.video if stream.id in ids]
        setups = {stream.codec_context.extradata for stream in streams}
        if len(streams) != len(ids) or len(setups) != 1:
            raise _UnusualError
        item_of = {stream.index: stream.id for stream in streams}
        whole = (each for each in container.demux(*streams) if each.size and not each.is_corrupt)
        packets = {item_of[packet.stream_index]: bytes(packet) for packet in whole}
    if packets.keys() != set(ids):
        raise _UnusualError
    decoder = av.CodecContext.create("hevc", "r")
    decoder.extradata = setups.pop()
    decoder.thread_count = 1  # Photos are decoded side by side already.
    decoder.options = {"err_detect": "explode"}
    frames = [frame for tile in ids for frame in decoder.decode(av.Packet(packets[tile]))]
    frames += decoder.decode(None)
    if len(frames) != len(ids) or any(frame.is_corrupt for frame in frames):
        raise _UnusualError
    return frames


def _check_colours(profile: dict[str, Any] | None, tile: VideoFrame) -> None:
    """Insist on JPEG's kind of YCbCr. The file's profile overrules what a tile says."""
    matrix = profile["matrix_coefficients"] if profile else tile.colorspace
    full_range = profile["full_range_flag"] if profile else tile.color_range == _FULL_RANGE
    if not (tile.format.name in ("yuv420p", "yuvj420p") and matrix in _BT_601 and full_range):
        raise _UnusualError


def _planes(tiles: list[VideoFrame], width: int, height: int) -> list[Image.Image]:
    """Join the tiles into the luma plane, and the two chroma planes of half its size."""
    columns = math.ceil(width / tiles[0].width)
    if columns * math.ceil(height / tiles[0].height) != len(tiles):
        raise _UnusualError
    half = math.ceil(width / 2), math.ceil(height / 2)
    planes = [Image.new("L", size) for size in ((width, height), half, half)]
    for number, tile in enumerate(tiles):
        row, column = divmod(number, columns)
        for plane, part in zip(planes, tile.planes, strict=True):
            rows = np.frombuffer(memoryview(part), np.uint8).reshape(part.height, part.line_size)
            corner = column * part.width, row * part.height
            plane.paste(Image.fromarray(rows[:, : part.width]), corner)
    return planes
