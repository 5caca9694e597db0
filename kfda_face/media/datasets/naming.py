"""Who a file in a flat folder shows, going by its name."""

import os
import re
from datetime import date

from kfda_face.base.text import person_name
from kfda_face.media.formats import RAW_SUFFIXES, SUFFIXES

_CAMERA = re.compile(
    r"""(?ix)
    _?(?:img|mvimg|dsc[nf]?|pxl|gopr|dji|imag|pict|cimg|win|vid|pano|burst|image|photo|picture|pic
        |scan|frame|snapshot|signal|untitled)(?:[-_\ (]*e?\d.*)?
    | (?:screen\ ?shot|whatsapp\ image|photo\ on|fb_img|received)(?:[-_\ ].*)?
    | (?:p[0-9a-c]|sam_|_mg_|\d{3}_)\d{4,}.*
    | \d+ | \d{8}.* | \d{4}-\d\d-\d\d.* | [0-9a-f]{8}-[0-9a-f-]{27}.*
    """
)
_CONDITION = re.compile(r"(?<=\d)\.[^\W\d].*")  # subject01.happy
_COPY = re.compile(  # What file managers and editors add: alice (2), alice_2-edited
    r"""(?ix)
    ^copy\ (?:\(\d+\)\ )?of[ ]
    | (?: \ ?\(\d+\) | ~\d+ | \ ?\((?:another\ |\d+\w\w\ )?(?:copy|edited)(?:\ \d+)?\)
        | [-_\ ]+(?:copy|kopie|copie|copia|edited|bearbeitet|modifié|editado|cropped|resized|scaled
            |enhanced|retouched|effects)(?:[-_\ ]?\d+)?
        | (?:-|(?<=\d)[_ ])edit(?:-\d+)?  # Lightroom's. After a surname, Edit is a first name.
      )+$
    """
)
_COUNTER = re.compile(r"(?:[-_ ]\d{4}-?\d\d-?\d\d)?[-_ .]+\d+$|[-_ ]\d{4}-\d\d-\d\d$")  # s01_02
_OCCASION = re.compile(
    r"""(?ix)
    (?<![^\W_]) (?:18|19|20)\d\d (?: [01]\d (?:[0-3]\d)? )? (?![^\W_])  # 2019, or 20190714
    | ^(?: DCIM | \d{3}[A-Z_]{5} | Camera(?:\ Roll|\ Uploads)? | Screenshots )$
    """
)


def is_occasion(folder: str) -> bool:
    """Say whether a folder is named for a date or by a camera, as "Photos from 2019" is."""
    found = _OCCASION.search(folder)
    year = found[0][:4] if found else ""
    return bool(found) and not (year.isdigit() and int(year) > date.today().year)


def name_in(file_name: str) -> str | None:
    """Return "Jane_Doe" for Jane_Doe_0001.jpg, and None for a camera's IMG_0001.jpg."""
    stem, suffix = os.path.splitext(file_name)
    if suffix.lower() in (*SUFFIXES, *RAW_SUFFIXES):
        stem = _CONDITION.sub("", stem)
    stem = _COPY.sub("", person_name(stem))
    if _CAMERA.fullmatch(stem):
        return None
    return person_name(_COUNTER.sub("", stem)) or None
