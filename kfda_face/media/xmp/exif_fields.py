"""The EXIF and IPTC fields that digiKam stops reading once there is a sidecar, as XMP."""

from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin

from kfda_face.media.formats import RAW_SUFFIXES
from kfda_face.media.xmp import rdf
from kfda_face.media.xmp.items import writable
from kfda_face.media.xmp.packet import Packet

_IPTC = {
    5: "dc:title",
    10: "photoshop:Urgency",
    15: "photoshop:Category",
    20: "photoshop:SupplementalCategories",
    25: "dc:subject",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
"""The XMP property for each data set of IPTC's record 2."""
_EXIF = {
    ExifTags.Base.ImageDescription: "dc:description",
    ExifTags.Base.Artist: "dc:creator",
    ExifTags.Base.Copyright: "dc:rights",
}
_ARRAYS = {
    "dc:title": "Alt",
    "dc:description": "Alt",
    "dc:rights": "Alt",
    "exif:UserComment": "Alt",
    "dc:creator": "Seq",
    "dc:subject": "Bag",
    "photoshop:SupplementalCategories": "Bag",
}


def exif_fields(image: Image.Image, photo: str) -> Packet:
    """Return the fields as a packet. Where both have one, IPTC's counts, since people type it."""
    fields = _fields_in(image)
    if photo.lower().endswith(RAW_SUFFIXES):
        # The image is only the preview. Most RAW formats are TIFFs, with fields of their own.
        with suppress(Exception), Image.open(photo, formats=("TIFF",)) as container:
            fields |= _fields_in(container)
    packet = Packet()
    for name, texts in fields.items():
        kind = _ARRAYS.get(name)
        if kind is None:
            packet.put(rdf.new(name, texts[0]))
        else:
            packet.put(rdf.new_array(name, kind, texts[:1] if kind == "Alt" else texts))
    return packet


def has_exif_date(image: Image.Image) -> bool:
    """Say whether EXIF gives the time at which the photo was taken."""
    with suppress(Exception):
        exif = _exif(image)
        original = ExifTags.Base.DateTimeOriginal
        return original in exif or original in exif.get_ifd(ExifTags.IFD.Exif)
    return False


def _fields_in(image: Image.Image) -> dict[str, list[str]]:
    fields = {}
    for read in (_from_exif, _from_iptc):
        with suppress(Exception):  # Pillow's parsers fail with many kinds of exception.
            for name, texts in read(image).items():
                cleaned = [text for text in map(_cleaned, texts) if text]
                if cleaned:
                    fields[name] = cleaned
    return fields


def _exif(image: Image.Image) -> Image.Exif:
    return Image.Image.getexif(image)  # PNG's own method would decode the image.


def _from_exif(image: Image.Image) -> dict[str, list[str]]:
    exif = _exif(image)
    fields = {name: [_decoded(exif[key])] for key, name in _EXIF.items() if key in exif}
    comment = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)
    if isinstance(comment, bytes) and comment.startswith(b"UNICODE\0"):
        encoding = "utf-16-be" if exif.endian == ">" else "utf-16-le"
        fields["exif:UserComment"] = [comment[8:].decode(encoding, "replace").lstrip("\ufeff")]
    elif isinstance(comment, bytes) and comment.startswith((b"ASCII\0\0\0", bytes(8))):
        fields["exif:UserComment"] = [_decoded(comment[8:])]
    elif isinstance(comment, str):
        fields["exif:UserComment"] = [_decoded(comment)]
    return fields


def _from_iptc(image: Image.Image) -> dict[str, list[str]]:
    fields = {}
    for (record, number), value in (IptcImagePlugin.getiptcinfo(image) or {}).items():  # type: ignore[arg-type]
        if record == 2 and number in _IPTC and value:
            repeats = value if isinstance(value, list) else [value]
            fields[_IPTC[number]] = [_decoded(one) for one in repeats if one]
    return fields


def _decoded(value: Any) -> str:
    """Decode as photo libraries do: neither format reliably says which encoding it is in."""
    content = value if isinstance(value, bytes) else str(value).encode("latin-1", "replace")
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _cleaned(text: str) -> str:
    lines = text.replace("\0", " ").replace("\t", " ").strip().splitlines()
    return "\n".join(map(writable, lines))
