"""Name the faces in photos and videos."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from kfda_face.album.library import Library
from kfda_face.album.periods import Period, When
from kfda_face.base.arrays import Mask, Vectors
from kfda_face.base.errors import ImageError, SettingError
from kfda_face.base.text import count_of
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Scan
from kfda_face.gallery.answers.drawn import with_drawn
from kfda_face.gallery.identification import Match, Matcher
from kfda_face.gallery.model import Model
from kfda_face.gallery.storage.model_file import as_model
from kfda_face.gallery.storage.writing import DEFAULT_MODEL
from kfda_face.media.frames import is_video
from kfda_face.media.sources import PathLike, Photos, path_of, paths_in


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
        together: Keep only the files that show all of `names`.
        since: Keep only the files taken in or after this year, month or day, as in "2019-07".
        until: Keep only those taken in or before it.
        unsure: Give only the faces that are worth a look, the most useful first.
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
        together: bool = False,
        since: When | None = None,
        until: When | None = None,
        unsure: bool = False,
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
        if together and not self._names:
            raise SettingError("'together' needs names.", "Give --name for each person.")
        if unsure and (sort is not None or xmp or together or closed_set):
            raise SettingError(
                "'unsure' only lists faces to look at.",
                "Leave out --sort, --xmp, --together and --closed-set.",
            )
        self._together = together
        self._unsure = unsure
        self._period = Period(since, until)
        self._xmp = xmp
        self._sidecars = 0
        self._sorter = None
        if sort is not None:
            from kfda_face.album.sorting import Sorter

            sort = path_of(sort, "the path of a folder")
            if not sort or os.path.isfile(sort):
                raise SettingError(f"'{sort}' is not a folder.", "Give --sort a folder.")
            self._sorter = Sorter(sort)
            outputs = [*outputs, sort]
        self._scanner = self.model.scanner(find_faces, min_face)
        self._library = Library(self._scanner, index, outputs, workers or Workers())

    @property
    def notes(self) -> list[str]:
        """What is worth knowing about the files so far, such as videos that were passed over."""
        written = [f"Wrote {count_of(self._sidecars, 'sidecar')}."] if self._xmp else []
        return [*self._warnings(), *written]

    def __call__(self, photos: Photos) -> Iterator[Match]:
        """Yield a record for each face in these photos, in order, as soon as it is ready."""
        for matches in self.by_photo(photos):
            yield from matches

    def by_photo(self, photos: Photos) -> Iterator[list[Match]]:
        """Yield each file's records together. Unless some are filtered out, it has at least one.

        With `unsure`, each face comes by itself.
        """
        if self._unsure:
            unsure = self._matcher.unsure(self._scans(photos))
            yield from ([match] for match in unsure if self._is_asked_about(match))
            return
        for matches in self._matcher(self._scans(photos)):
            shown = self._shows_all(matches) if self._together else True
            if shown and (self._sorter or self._xmp) and os.path.isfile(matches[0].file):
                try:
                    self._file(matches)
                except ImageError as error:
                    matches.append(Match(matches[0].file, "error", error=str(error)))
            if self._names:
                wanted = self._names if shown else set()
                matches = [match for match in matches if match.name in wanted or match.error]
            if matches:
                yield matches

    def _scans(self, photos: Photos) -> Iterator[Scan]:
        filing = self._sorter or self._xmp
        drawn = self.model.answers.drawn_rows
        for source, scan in self._library.scans(photos, self._sieve()):
            if filing and source.path is None and not scan.error and not os.path.isfile(scan.file):
                raise SettingError(
                    f"{scan.file} is in memory, so it cannot be sorted or given a sidecar.",
                    "Give the path of its file, or leave out 'sort' and 'xmp'.",
                )
            if scan.error or self._period.holds(scan.taken):
                yield with_drawn(self.model, self._scanner, source, scan) if drawn else scan

    def _sieve(self) -> Callable[[Vectors], Mask] | None:
        """Return what lets the index pass over the files that cannot show the people wanted."""
        answers = self.model.answers
        drawn = any(answers[row].name in self._names for row in answers.drawn_rows)
        # A sidecar may name somebody who is no longer found, and a drawn face is in no index.
        if not self._names or self._xmp or self._unsure or drawn:
            return None
        return partial(self._matcher.may_be, self._names)

    def _shows_all(self, matches: Sequence[Match]) -> bool:
        return self._names <= {match.name for match in matches}

    def _is_asked_about(self, match: Match) -> bool:
        if not self._names or match.error:
            return True
        return any(candidate.name in self._names for candidate in match.candidates[:1])

    def _file(self, matches: list[Match]) -> None:
        """Sort one file and tag it, as asked."""
        file = matches[0].file
        people = self._names or set(self.model.names)
        if self._sorter:
            found = {match.name for match in matches if match.name}
            for person in sorted(found & self._names if self._names else found):
                self._sorter.add(person, file)
            if any(map(_is_answered, matches)):
                self._sorter.withdraw(file, found)
        if self._xmp and not matches[0].error and not is_video(file):
            from kfda_face.album.sidecars import write_sidecar

            self._sidecars += write_sidecar(matches, people)

    def _warnings(self) -> list[str]:
        # With `xmp`, a damaged sidecar has an error record of its own.
        unread = [] if self._xmp else self._matcher.notes
        return [*self._library.notes, *self._period.notes, *unread]

    def _warn(self) -> None:
        for note in self._warnings():
            warnings.warn(note, stacklevel=3)


def _is_answered(match: Match) -> bool:
    return match.named_by == "user" or match.reason in ("rejected", "ignored")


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
