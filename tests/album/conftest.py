import shutil
from pathlib import Path

import pytest

import kfda_face
from tests.album.scenes import PEOPLE, photo
from tests.generated import save_face


@pytest.fixture
def album(model):
    """Two new photos of each person in `model`, and of the strangers p8 and p9."""
    for person, n in ((person, n) for person in range(10) for n in range(2)):
        save_face(Path(f"album/p{person}/{100 + n}.png"), person, 100 + n)
    return Path("album")


@pytest.fixture(scope="session")
def shots(orl, weights, tmp_path_factory):
    """A folder for each of four people, with four photos. Do not change it."""
    root = tmp_path_factory.mktemp("shots")
    for name, person in PEOPLE.items():
        for n in range(1, 5):
            photo(orl, root / name / f"{n}.jpg", f"{person}/{n}")
    return root


@pytest.fixture(scope="session")
def family_model(shots, tmp_path_factory):
    path = tmp_path_factory.mktemp("family") / "model.kfda"
    kfda_face.train(shots, path, config="photos")
    return path


@pytest.fixture
def family(family_model, tmp_path):
    """A model of `shots` in the current folder."""
    return shutil.copy(family_model, tmp_path)
