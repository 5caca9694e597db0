"""Name the faces in photos and videos."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from kfda_face.album.library import Library
from kfda_face.base.errors import ImageError, SettingError
from kfda_face.base.text import count_of
from kfda_face.base.workers import Workers
from kfda_face.gallery.identification import Match, Matcher
from kfda_face.gallery.model import Model
from kfda_face.gallery.model_file import as_model
from kfda_face.gallery.storage import DEFAULT_MODEL
from kfda_face.media.sources import PathLike, Photos, path_of, paths_in
from kfda_face.media.videos import is_video


class Identifier:
    """A model made ready to answer, for callers that ask many times.

    Args:
        model: A model, or the path of one.
        top: How many candidates to list for each face.
        closed_set: Name every face, however unlike everybody it is.
        false_accept: The share of strangers that may be named; by default as in training.
        claim: Give this person's score, and accept nobody else.
        find_faces: "auto", "always" or "never"; by default as in training.
        min_face: The narrowest face to look for, in pixels; by default the detector's usual.
        index: A file in which to keep each file's faces, so that it is scanned only once.
        names: Keep only these people's records, and errors. Only they are sorted or tagged.
        sort: Link or copy each file into a folder here for each person in it.
        xmp: Write the names to a sidecar beside each photo.
        outputs: Folders not to search, because the caller writes to them.
        workers: Where the work runs; by default on every core.

    Example:
        >>> identifier = Identifier("model.kfda")
        >>> [match.name for match in identifier("photo.jpg")]
        ['alice', None]
    """

    def __init__(
        self,
        model: Model | PathLike = DEFAULT_MODEL,
        *,
        top: int = 1,
        closed_set: bool = False,
        false_accept: float | None = None,
        claim: str | None = None,
        find_faces: str | None = None,
        min_face: int | None = None,
        index: PathLike | None = None,
        names: str | Iterable[str] = (),
        sort: PathLike | None = None,
        xmp: bool = False,
        outputs: Sequence[str] = (),
        workers: Workers | None = None,
    ) -> None:
        self.model = as_model(model)
        self._matcher = Matcher(
            self.model, top=top, closed_set=closed_set, false_accept=false_accept, claim=claim
        )
        self._names = {self.model.spelling(name) for name in paths_in(names)}
        self._people = self._names or set(self.model.people)
        self._sort = None if sort is None else path_of(sort, "the path of a folder")
        if self._sort is not None and (not self._sort or os.path.isfile(self._sort)):
            raise SettingError(f"'{self._sort}' is not a folder.", "Give --sort a folder.")
        self._xmp, self._sidecars = xmp, 0
        self._library = Library(
            self.model.scanner(find_faces, min_face),
            index,
            [*outputs, *filter(None, [self._sort])],
            workers or Workers(),
        )

    @property
    def notes(self) -> list[str]:
        """What is worth knowing about the files so far, such as videos that were passed over."""
        return self._library.notes + [f"Wrote {count_of(self._sidecars, 'sidecar')}."] * self._xmp

    def __call__(self, photos: Photos) -> Iterator[Match]:
        """Yield a record for each face in these photos, in order, as soon as it is ready."""
        for matches in self.by_photo(photos):
            yield from matches

    def by_photo(self, photos: Photos) -> Iterator[list[Match]]:
        """Yield each file's records together. Without `names`, every file has at least one."""
        # A sidecar may name somebody who is no longer found, so none can be passed over.
        sieve = (
            partial(self._matcher.may_be, self._names) if self._names and not self._xmp else None
        )
        for matches in self._matcher(scan for _, scan in self._library.scans(photos, sieve)):
            if (self._sort or self._xmp) and os.path.isfile(matches[0].file):
                try:
                    self._file(matches)
                except ImageError as error:
                    matches.append(Match(matches[0].file, "error", error=str(error)))
            if self._names:
                matches = [match for match in matches if match.name in self._names or match.error]
            if matches:
                yield matches

    def _file(self, matches: list[Match]) -> None:
        """Sort one file and tag it, as asked."""
        file = matches[0].file
        if self._sort:
            from kfda_face.album.sorting import sort_into

            for person in self._people.intersection(match.name for match in matches):
                sort_into(self._sort, person, file)
        if self._xmp and not matches[0].error and not is_video(file):
            from kfda_face.album.sidecars import write_sidecar

            self._sidecars += write_sidecar(matches, self._people)

    def _warn(self) -> None:
        for note in self._library.notes:
            warnings.warn(note, stacklevel=3)


def identify(
    photos: Photos, model: Model | PathLike = DEFAULT_MODEL, **options: Any
) -> list[Match]:
    """Name the faces in photos and videos.

    Args:
        photos: One or several files, folders, PIL images, arrays, bytes or open files.
        model: A model, or the path of one.
        **options: As for `Identifier`.

    Returns:
        A `Match` for each face, and for each file that gave none, in order.

    Example:
        >>> {match.file for match in identify("album", index="album.index", names="alice")}
        {'album/2019/beach.jpg', 'album/party.mp4'}
    """
    identifier = Identifier(model, **options)
    matches = list(identifier(photos))
    identifier._warn()
    return matches


class Verdicts(list[Match]):
    """A record for each photo. Like `verify`'s exit status, it is true only if all say yes."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(match.status == "known" for match in self)


def verify(
    name: str,
    photos: Photos,
    model: Model | PathLike = DEFAULT_MODEL,
    **options: Any,
) -> Verdicts:
    """Say whether each photo shows one enrolled person. The options are those of `Identifier`.

    Returns:
        For each photo, the `Match` of the face most like `name`. Status "known" means yes.
        The list is true only if every photo shows them.
    """
    identifier = Identifier(model, claim=name, **options)
    matches = Verdicts(best_claim(faces) for faces in identifier.by_photo(photos))
    identifier._warn()
    return matches


def best_claim(matches: Sequence[Match]) -> Match:
    """Return the record that answers a claim about one file. A cut video cannot say no."""
    return max(matches, key=lambda one: (one.status == "known", bool(one.error), one.score or 0))
