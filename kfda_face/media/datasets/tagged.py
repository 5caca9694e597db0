"""Label a folder by the faces tagged in it, and tell when that is what was meant."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from kfda_face.base.errors import ImageError
from kfda_face.base.text import count_of
from kfda_face.media.datasets.dataset import Dataset
from kfda_face.media.datasets.naming import is_occasion
from kfda_face.media.sources import Source
from kfda_face.media.walking import Skipped
from kfda_face.media.xmp.tags import TaggedRegion, tagged_faces

USUAL = 0.7
"""A person's folder has one name in at least this share of its tagged photos."""
ENOUGH_TAGGED = 3
"""Fewer tagged photos say nothing about a folder, unless they are half of it."""


class TaggedFolder:
    """The tags of some images, each given with its path's parts below the top folder."""

    def __init__(self, images: Sequence[tuple[str, list[str]]]) -> None:
        self._images = images
        self.faces: dict[str, list[TaggedRegion]] = {}
        self.unreadable: list[Skipped] = []
        for path, _ in images:
            try:
                if regions := tagged_faces(path):
                    self.faces[path] = regions
            except ImageError as error:
                self.unreadable.append(Skipped(path, str(error)))

    def dataset(self) -> Dataset:
        """Return a sample for each tagged face."""
        dataset = Dataset(skipped=list(self.unreadable))
        for path, parts in self._images:
            if path not in self.faces:
                continue
            source = Source.at(path)  # Shared, so that the photo is searched once for all its tags.
            for region in self.faces[path]:
                short_name = "/".join([region.name, *parts])
                dataset.add(source, region.name, short_name, region)
        untagged = len(self._images) - len(self.faces) - len(self.unreadable)
        note = f"The names are those tagged in {count_of(len(self.faces), 'photo')}."
        if untagged:
            note += f" Passed over {count_of(untagged, 'photo')} with no tagged face."
        dataset.notes.append(note)
        return dataset

    def overrule(self, labels: Mapping[str, str], flat: bool) -> bool:
        """Say whether most images lie under labels that are evidently not people.

        labels: what each path's folder or, if `flat`, its file name calls it, where that is known.
        """
        under: dict[str, list[str]] = defaultdict(list)
        for path, label in labels.items():
            under[label].append(path)
        tallies = {label: self._tally(paths) for label, paths in under.items()}
        leaders = {label: names.most_common(1)[0] for label, names in tallies.items() if names}
        leads = Counter(name for name, _ in leaders.values())
        people = 0
        for label, paths in under.items():
            if any(_resembles(label, name) for name in tallies[label]):
                impersonal = False
            elif is_occasion(label) or (flat and (len(paths) == 1 or label in leaders)):
                impersonal = True
            elif label in leaders:
                name, count = leaders[label]
                mixed = count < USUAL * sum(path in self.faces for path in paths)
                impersonal = mixed or leads[name] > 1 or len(under) == 1 < len(tallies[label])
            else:
                impersonal = False
            if not impersonal:
                people += len(paths)
        return 2 * people < len(self._images)

    def _tally(self, paths: list[str]) -> Counter[str]:
        """Count the photos in which each name is tagged, if enough are."""
        tagged = [sorted({face.name for face in self.faces[p]}) for p in paths if p in self.faces]
        if len(tagged) < min(ENOUGH_TAGGED, len(paths) / 2):
            return Counter()
        return Counter(name for names in tagged for name in names)


def _resembles(label: str, name: str) -> bool:
    """Say whether a label is a name or part of it, as "jane" and "Doe_Jane" are of "Jane Doe"."""
    short, full = (re.findall(r"[^\W_]+", text.casefold()) for text in (label, name))
    return set(short) <= set(full) or "".join(short) == "".join(full)
