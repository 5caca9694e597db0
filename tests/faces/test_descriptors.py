import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import ImageOps
from scipy.ndimage import correlate

from kfda_face.base.arrays import widen
from kfda_face.core.open_set.similarity import similarity
from kfda_face.faces import gabor_energy as gabor
from kfda_face.faces.descriptors.gabor import Gabor
from kfda_face.faces.descriptors.pixels import Pixels
from tests.generated import face


@pytest.mark.parametrize(("band", "orientation"), [(0, 0), (1, 3), (2, 4), (3, 6), (0, 7)])
def test_matrix_products_equal_a_two_dimensional_filter(band, orientation):
    image = np.asarray(face(0, 0, (gabor.WIDTH, gabor.HEIGHT)), np.float32)
    wavelength, angle = gabor.WAVELENGTHS[band], np.pi * orientation / 8
    offsets = np.arange(-40, 40) + 0.5
    envelope = np.exp(-0.5 * (offsets / (gabor.ENVELOPE * wavelength)) ** 2)
    envelope /= envelope.sum()
    y, x = (
        envelope * np.exp(2j * np.pi * offsets * f(angle) / wavelength) for f in (np.sin, np.cos)
    )
    across = y if abs(np.sin(angle)) > 0.8 else x
    across -= envelope * across.sum()
    expected = np.abs(correlate(image.astype(float), np.outer(y, x), mode="reflect"))[1::2, 1::2]
    assert_allclose(gabor.gabor_magnitudes(image)[band, orientation], expected, atol=2e-3)


@pytest.mark.parametrize("describer", [Gabor(True), Pixels((20, 24), True)])
def test_mirroring_a_face_negates_the_second_half(describer):
    plain, mirrored = (
        widen(describer.describe_crop(f)) for f in (face(0, 0), ImageOps.mirror(face(0, 0)))
    )
    assert_allclose(mirrored, plain * np.repeat([1, -1], len(plain) // 2), atol=6e-4)


def test_gabor_has_unit_length_and_ignores_exposure():
    describe = Gabor(True).describe_crop
    bright, dim = describe(face(0, 0)), describe(face(0, 0).convert("F").point(lambda v: v / 30))
    assert np.linalg.norm(widen(bright)) == pytest.approx(1, abs=0.01)
    assert similarity(bright[None], dim[None], True)[0, 0] > 0.9999
