"""Which photos are copies of each other, and so must stay on one side of a split."""

from collections.abc import Sequence

from kfda_face.base.arrays import Indices, numbered
from kfda_face.faces.face import Scan


def copy_groups(scans: Sequence[Scan]) -> Indices:
    """Number the scans from 0, giving copies the same number."""
    return numbered(scan.digest or index for index, scan in enumerate(scans))
