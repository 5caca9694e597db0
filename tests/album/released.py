"""The generated album of which the released version wrote tests/data/format-1.index.

It lay in /album, and was scanned with the stored models `format-1-crops` and
`format-1-whole-photos`, and by `group`.
"""

from tests.generated import face, portrait


def write_album(folder):
    """BMP has no compression, so no library's version changes a byte."""
    (folder / "crops").mkdir(parents=True)
    (folder / "photos").mkdir()
    for person in range(3):
        face(person, 9, change=0).save(folder / f"crops/{person}.bmp")
        portrait(person, 9, change=0).save(folder / f"photos/{person}.bmp")
    return folder
