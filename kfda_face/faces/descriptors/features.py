"""Vectors that a user made, which `evaluate` and `tune` take in place of photos."""

from collections.abc import Sequence
from dataclasses import dataclass

from kfda_face.base.errors import SettingError
from kfda_face.core.open_set.prior import Prior
from kfda_face.faces.descriptors import Traits
from kfda_face.faces.face import Detection, Face
from kfda_face.media.pictures import Picture

FEATURES = "features"


@dataclass(frozen=True)
class Features:
    """Stands for a descriptor of which nothing is known: not its scale, nor how strangers score."""

    features: str = ""  # The file of vectors, unless the data set itself holds them.

    traits = Traits(
        id="features-1",
        length=None,
        squared_distance=0.0,
        strangers=Prior(
            distance=2.0,
            tail=0.26,
            width=6.0,
            decay=0.4,
            crowded=1.0,
            near_duplicate=1e-6,
            least_similarity=-1.0,
            own_ratio=2,
            certain=0.0,
        ),
        detector=None,
        item_bytes=8,
    )

    def describe(self, picture: Picture, detections: Sequence[Detection]) -> list[Face]:
        """Refuse, since only the user's own program could."""
        raise SettingError(
            f"The descriptor '{FEATURES}' cannot describe photos.",
            "Choose another. Only `evaluate` and `tune` take feature vectors.",
        )
