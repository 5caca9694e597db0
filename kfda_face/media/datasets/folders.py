"""Whose the images in a folder are."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from kfda_face.base.errors import DataError, SettingError, suggest
from kfda_face.base.text import count_of, person_name
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.naming import is_occasion, name_in
from kfda_face.media.datasets.tagged import TaggedFolder
from kfda_face.media.frames import is_video
from kfda_face.media.sources import Source
from kfda_face.media.walking import PassedOver, Skipped, is_excluded, is_hidden, walk

LAYOUT = "Put each person's photos in a folder of their own, as in faces/alice/1.jpg."
UNSORTED = "For photos that are not sorted yet, use `kfda review` or `kfda group`."
NAMES_FROM = ("auto", "folders", "tags")


def list_folder(root: str, exclude: Sequence[str], names_from: str = "auto") -> Dataset:
    """List a folder of people's folders, a flat folder of named files, or tagged photos.

    names_from: "folders" (or file names), "tags", or "auto" for tags only where they show that
    the folders are not people.
    """
    if names_from not in NAMES_FROM:
        remedy = suggest(str(names_from), list(NAMES_FROM))
        raise SettingError(f"'names_from' cannot be '{names_from}'.", remedy)
    dataset, excluded = Dataset(), 0
    images: list[tuple[str, list[str]]] = []
    passed = PassedOver()
    for found in walk(root, passed=passed):
        if isinstance(found, Skipped):
            dataset.skipped.append(found)
        elif is_excluded(relative := found[len(os.path.join(root, "")) :], exclude):
            excluded += 1
        else:
            images.append((found, relative.split(os.sep)))
    if excluded:
        dataset.notes.append(f"Left out {count_of(excluded, 'file')} matching 'exclude'.")
    dataset.notes += passed.notes
    if several := [path for path, _ in images if is_video(path)]:
        dataset.notes.append(
            f"Only the first page or frame is used of {count_of(len(several), 'file')}, such as "
            f"{several[0]}. `kfda group` takes faces from all of them."
        )
    if not images:
        reasons = [skipped.reason for skipped in dataset.skipped[:1]] + passed.notes
        raise DataError(" ".join([f"There are no images in {root}.", *reasons]), LAYOUT)

    tags = TaggedFolder([] if names_from == "folders" else images)
    by_tags = tags.dataset()
    by_tags.skipped += dataset.skipped
    by_tags.notes += dataset.notes
    if depth := _wrapper_depth([parts for _, parts in images]):
        inner = os.path.join(root, *images[0][1][:depth])
        dataset.notes.append(
            f"{root} holds a single folder, so the people were taken from inside {inner}. "
            "If that is one person, put their photos directly in it, or use `kfda enroll`."
        )
        root, images = inner, [(path, parts[depth:]) for path, parts in images]
    flat = _label(dataset, images)
    labels = dict(zip((source.file for source in dataset.sources), dataset.people, strict=True))
    if tags.faces and (names_from == "tags" or tags.overrule(labels, flat)):
        return by_tags
    broken = "".join(f" {file}: {reason}" for file, reason in tags.unreadable[:1])
    if names_from == "tags":
        raise DataError(f"Nobody has tagged a face in {root}.{broken}", f"{LAYOUT} {UNSORTED}")
    if not dataset.sources or (flat and 4 * len(dataset.sources) < len(images)):
        example = next(path for path, _ in images if path not in labels)
        problem = f"File names such as {os.path.basename(example)} in {root} name nobody."
        raise DataError(problem + broken, f"{LAYOUT} {UNSORTED}")
    if names_from == "auto" and not flat:
        _refuse_occasions(root, dataset.people)
    if not set(by_tags.people) <= set(dataset.people):
        dataset.notes.append(
            f"The tags in {count_of(len(tags.faces), 'photo')} were not used, since the "
            f"{'file names' if flat else 'folders'} seem to be people. "
            "To learn the tags instead, train with --names-from tags."
        )
    dataset.notes += _doubts(root, dataset, exclude)
    return dataset


def _refuse_occasions(root: str, labels: Sequence[str]) -> None:
    """Refuse folders by date, which would make a person of each year."""
    sizes = Counter(labels)
    occasions = list(filter(is_occasion, sizes))
    if 2 * sum(sizes[name] for name in occasions) > len(labels):
        review = shlex.join(["kfda", "review", root])
        group = shlex.join(["kfda", "group", root, "--output", "people"])
        raise DataError(
            f"The folders in {root}, such as '{occasions[0]}', are dates or occasions, not people.",
            f"To start from a pile of photos, name its faces with `{review}`. Or run `{group}`, "
            "name the folders that it writes, and train on those. "
            "If these are people after all, train with --names-from folders.",
        )


def _wrapper_depth(paths: list[list[str]]) -> int:
    """Count the lone folders around the people, as unzipping leaves them."""
    lone = len(os.path.commonprefix([parts[:-1] for parts in paths]))  # noqa: RUF071 (lists)
    inner = [parts[lone:] for parts in paths]
    folders = {parts[0] for parts in inner if len(parts) > 1}
    named = Counter(name_in(parts[0]) for parts in inner if len(parts) == 1)
    if len(folders) > 1 or sum(count > 1 for name, count in named.items() if name) > 1:
        return lone
    return 0


def _label(dataset: Dataset, images: list[tuple[str, list[str]]]) -> bool:
    """Name each image by its folder or else by its file name, and say whether it was the second."""
    nested = [parts[0] for _, parts in images if len(parts) > 1]
    flat = len(set(nested)) < 2 and 2 * len(nested) < len(images)
    for path, parts in images:
        if flat and len(parts) > 1:
            dataset.skipped.append(Skipped(path, f"It is in a folder among named files. {LAYOUT}"))
        elif person := name_in(parts[0]) if flat else len(parts) > 1 and person_name(parts[0]):
            dataset.add(Source.at(path), person, "/".join(parts))
        else:
            problem = "Its name names nobody." if flat else "It is in no person's folder."
            dataset.skipped.append(Skipped(path, f"{problem} {LAYOUT}"))
    return flat


def _doubts(root: str, dataset: Dataset, exclude: Sequence[str]) -> Iterator[str]:
    """Point out layouts that are valid but probably not what was meant."""
    people, flat = set(dataset.people), "/" not in dataset.short_names[0]
    if len(people) == 1 and not flat:
        inner = os.path.join(root, dataset.short_names[0].split("/")[0])
        yield f"Everything in {inner} counts as one person. If it holds several, give that folder."
    elif len(people) == 1:
        yield f"Going by the file names, everything in {root} shows {dataset.people[0]}."
    unnumbered = {name.rstrip("0123456789") for name in people}
    if flat and len(people) == len(dataset.people) and len(unnumbered) < len(people):
        yield "Names that differ in a final digit are different people. For one, write alice_1.jpg."
    occasions = [name for name in sorted(people) if is_occasion(name) and not name.isdigit()]
    if occasions and not flat:
        yield f"'{occasions[0]}' counts as a person. If it is an occasion, move it out of {root}."
    for name in sorted(os.listdir(root)):
        passed_over = is_hidden(name) or is_excluded(name, exclude)
        path = os.path.join(root, name)
        if not passed_over and person_name(name) not in people and os.path.isdir(path):
            yield f"No photos were taken from {path}."
