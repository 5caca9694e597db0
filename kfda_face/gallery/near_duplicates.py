"""Which photos are copies of each other, and so must stay on one side of a split."""

from collections.abc import Sequence

import numpy as np

from kfda_face.base.arrays import Indices, numbered
from kfda_face.faces.face import Scan
from kfda_face.media.near_duplicates import near_duplicates


def duplicate_groups(scans: Sequence[Scan]) -> Indices:
    """Number the scans from 0, giving identical pictures and near copies the same number."""
    # In the order of their digests, so that the order of the files cannot matter.
    sketches = {scan.identity: scan.sketch for scan in scans if scan.sketch is not None}
    digests = sorted(sketches)
    sets = {digest: [digest] for digest in digests}
    for pair in (
        near_duplicates(np.array([sketches[digest] for digest in digests])) if digests else ()
    ):
        first, second = (sets[digests[index]] for index in pair)
        if first is not second:
            first += second
            sets |= dict.fromkeys(second, first)
    keys = (sets.get(scan.identity, [scan.identity])[0] for scan in scans)
    return numbered(key or index for index, key in enumerate(keys))
