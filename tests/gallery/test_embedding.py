from pathlib import Path

import numpy as np
import pytest

import kfda_face
from kfda_face.gallery.embedding import embed
from tests.generated import face


def test_projections_are_what_the_model_scores(faces, probes):
    model = kfda_face.train(faces, None, config="thesis").model
    Path("broken.png").write_text("no image")
    photos = [probes / "p0", "broken.png", face(3, 70)]
    found = embed(photos, model)
    assert (found.descriptors.shape, found.projections.shape) == ((3, 48 * 56), (3, 7))
    assert [skipped.file for skipped in found.skipped] == ["broken.png"]
    means = model.recogniser.subspace.means
    nearest = np.linalg.norm(found.projections[:, None] - means, axis=2).min(axis=1)
    matches = [match for match in kfda_face.identify(photos, model) if match.score]
    assert found.files == [match.file for match in matches]
    assert -nearest == pytest.approx([match.score for match in matches], rel=1e-4)


def test_descriptors_need_no_model(probes, model):
    alone = embed(probes)
    assert (alone.descriptor, alone.projections) == ("gabor", None)
    assert (alone.descriptors == embed(probes, model).descriptors).all()
    assert embed([], model).projections.shape == (0, 7)
    with pytest.raises(kfda_face.KfdaError, match="own settings"):
        embed(probes, model, config="thesis")
