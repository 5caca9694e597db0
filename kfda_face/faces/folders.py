"""List the images in a folder, and whose they are."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from kfda_face.errors import DataError
from kfda_face.faces.images import SUFFIXES, is_image
from kfda_face.faces.listing import Listing, Skipped
from kfda_face.faces.naming import name_in
from kfda_face.faces.scanning import Source
from kfda_face.text import count_of, person_name

LAYOUT = "Put each person's photos in a folder of their own, as in faces/alice/1.jpg."
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def walk(folder: str, above: tuple[str, ...] = ()) -> Iterator[str | Skipped]:
    """Yield the images at any depth in natural order, and the folders that cannot be read."""
    real = os.path.join(os.path.realpath(folder), "")
    if any(ancestor.startswith(real) for ancestor in above):
        return  # A link back up the tree.
    try:
        names = sorted(os.listdir(folder), key=natural_key)
    except OSError as error:
        yield Skipped(folder, f"{error.strerror}. Check the folder's permissions.")
        return
    for name in names:
        path = os.path.join(folder, name)
        if _is_hidden(name):
            continue
        if os.path.isdir(path):
            yield from walk(path, (*above, real))
        elif os.path.splitext(name)[1].lower() in SUFFIXES or (
            os.path.isfile(path) and is_image(path)
        ):
            yield path


def is_excluded(relative: str, patterns: Sequence[str]) -> bool:
    """Match shell patterns against a path below the top folder, and against each of its parts."""
    parts = person_name(relative).split(os.sep)
    return any(
        fnmatchcase(text, person_name(pattern))
        for pattern in patterns
        for text in ("/".join(parts), *parts)
    )


def natural_key(name: str) -> tuple[str, str]:
    """Sort 2.pgm before 10.pgm."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), person_name(name)), name


def list_folder(root: str, exclude: Sequence[str]) -> Listing:
    """List a folder of people's folders, or a flat folder of named files."""
    listing, excluded = Listing(), 0
    images: list[tuple[str, list[str]]] = []
    for found in walk(root):
        if isinstance(found, Skipped):
            listing.skipped.append(found)
        elif is_excluded(relative := found[len(os.path.join(root, "")) :], exclude):
            excluded += 1
        else:
            images.append((found, relative.split(os.sep)))
    if excluded:
        listing.notes.append(f"Left out {count_of(excluded, 'file')} matching 'exclude'.")
    if not images:
        reason = f" {listing.skipped[0].reason}" if listing.skipped else ""
        raise DataError(f"There are no images in {root}.{reason}", LAYOUT)

    if depth := _wrapper_depth([parts for _, parts in images]):
        inner = os.path.join(root, *images[0][1][:depth])
        listing.notes.append(
            f"{root} holds a single folder, so the people were taken from inside {inner}. "
            "If that is one person, put their photos directly in it, or use `kfda enroll`."
        )
        root, images = inner, [(path, parts[depth:]) for path, parts in images]
    _label(listing, images)
    if not listing.sources:
        example = os.path.basename(images[0][0])
        raise DataError(f"File names such as {example} in {root} name nobody.", LAYOUT)
    listing.notes += _doubts(root, listing, exclude)
    return listing


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _wrapper_depth(paths: list[list[str]]) -> int:
    """Count the lone folders around the people, as unzipping leaves them."""
    lone = len(os.path.commonprefix([parts[:-1] for parts in paths]))  # noqa: RUF071 (lists)
    inner = [parts[lone:] for parts in paths]
    folders = {parts[0] for parts in inner if len(parts) > 1}
    named = Counter(name_in(parts[0]) for parts in inner if len(parts) == 1)
    if len(folders) > 1 or sum(count > 1 for name, count in named.items() if name) > 1:
        return lone
    return 0


def _label(listing: Listing, images: list[tuple[str, list[str]]]) -> None:
    nested = [parts[0] for _, parts in images if len(parts) > 1]
    flat = len(set(nested)) < 2 and 2 * len(nested) < len(images)
    for path, parts in images:
        if flat and len(parts) > 1:
            listing.skipped.append(Skipped(path, f"It is in a folder among named files. {LAYOUT}"))
        elif person := name_in(parts[0]) if flat else len(parts) > 1 and person_name(parts[0]):
            listing.add(Source.at(path), person, "/".join(parts))
        else:
            problem = "Its name names nobody." if flat else "It is in no person's folder."
            listing.skipped.append(Skipped(path, f"{problem} {LAYOUT}"))


def _doubts(root: str, listing: Listing, exclude: Sequence[str]) -> Iterator[str]:
    """Point out layouts that are valid but probably not what was meant."""
    people, flat = set(listing.people), "/" not in listing.short_names[0]
    if len(people) == 1 and not flat:
        inner = os.path.join(root, listing.short_names[0].split("/")[0])
        yield f"Everything in {inner} counts as one person. If it holds several, give that folder."
    elif len(people) == 1:
        yield f"Going by the file names, everything in {root} shows {listing.people[0]}."
    unnumbered = {name.rstrip("0123456789") for name in people}
    if flat and len(people) == len(listing.people) and len(unnumbered) < len(people):
        yield "Names that differ in a final digit are different people. For one, write alice_1.jpg."
    for name in sorted(os.listdir(root)):
        passed_over = _is_hidden(name) or is_excluded(name, exclude)
        path = os.path.join(root, name)
        if not passed_over and person_name(name) not in people and os.path.isdir(path):
            yield f"No photos were taken from {path}."
