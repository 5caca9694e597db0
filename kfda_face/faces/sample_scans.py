"""Scan labelled samples. Unlike probes, they may be of one face, and must be recognised again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby

from PIL import Image

from kfda_face.base.errors import ImageError
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Detection, Scan
from kfda_face.faces.scanning import Scanner
from kfda_face.faces.tagged import tagged_face
from kfda_face.media.datasets.dataset import Sample
from kfda_face.media.near_duplicates import sketch
from kfda_face.media.pictures import Picture


@dataclass(frozen=True, eq=False)
class SampleScanner:
    """Gives scans that carry their photo's digest, and only the tagged face if there is one."""

    scanner: Scanner
    sketches: bool = False  # Whether scans carry what finds their near-duplicates.

    def __call__(self, sample: Sample, found: Sequence[Detection] | None = None) -> Scan:
        """Scan one sample, whose faces may have been `found`. A bad one gives an error."""
        return self._scan_photo([sample], found)[0]

    def scan(self, samples: Iterable[Sample], workers: Workers) -> list[Scan]:
        """Scan many samples, in order. A photo is searched once for all its tags."""
        photos = [list(alike) for _, alike in groupby(samples, _photo_of)]
        scans = workers.map(self._scan_photo, photos, "photo", self.scanner.processes_from)
        return list(chain.from_iterable(scans))

    def _scan_photo(
        self, samples: Sequence[Sample], found: Sequence[Detection] | None = None
    ) -> list[Scan]:
        source = samples[0].source
        try:
            picture = source.read()
            if len(samples) > 1:
                found = self.scanner.detect(picture)
        except ImageError as error:
            return [Scan(source.file, error=str(error))] * len(samples)
        scans = []
        for sample in samples:
            try:
                scans.append(self._scan(sample, picture, found))
            except ImageError as error:
                scans.append(Scan(source.file, error=str(error)))
        return scans

    def _scan(self, sample: Sample, picture: Picture, found: Sequence[Detection] | None) -> Scan:
        scanner = self.scanner
        tagged = sample.region is not None
        if sample.region is not None:
            found = tagged_face(scanner, picture, sample.region, found)
        faces = scanner.faces(picture) if found is None else scanner.describe(picture, found)
        scan = Scan(sample.source.file, faces, picture.size, picture.digest, tagged=tagged)
        scan = replace(scan, taken=picture.taken, fingerprint=picture.fingerprint)
        return replace(scan, sketch=sketch(_subject(picture, scan))) if self.sketches else scan


def _photo_of(sample: Sample) -> object:
    """Return a key that only the tags of one source share."""
    return object() if sample.region is None else sample.source


def _subject(picture: Picture, scan: Scan) -> Image.Image:
    """Return the picture, or the surroundings of a tagged or small face: a scene may stay."""
    image = picture.grey
    found = scan.faces[scan.central].detection if scan.faces else None
    if found is None or (4 * found.pose.size > min(picture.size) and not scan.tagged):
        return image
    x, y, size, _ = found.pose.scaled(image.width / picture.size[0])
    return image.crop((x - size, y - size, x + size, y + size))
