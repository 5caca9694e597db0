"""Whole photos, made by pasting ORL faces onto scikit-image's sample pictures."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import kfda_face
from kfda_face.faces.detectors.cascade import Cascade
from kfda_face.media.pictures import Picture
from tests.awkward import save_turned

PEOPLE = ["s2", "s5", "s7", "s12", "s21", "s30"]


def scene(orl, placed, size=(640, 480)):
    """Paste (face, centre x, centre y, zoom) onto a backdrop."""
    image = Image.fromarray(data.coffee()).resize(size)
    for name, x, y, zoom in placed:
        face = Image.open(orl / f"{name}.pgm").resize((int(92 * zoom), int(112 * zoom)))
        image.paste(face, (x - face.width // 2, y - face.height // 2))
    return image


def centre(box):
    return np.add(box[:2], np.divide(box[2:], 2))


@pytest.fixture(scope="module")
def album(orl, tmp_path_factory):
    """Five whole photos of each person."""
    root = tmp_path_factory.mktemp("album")
    for person, n in ((p, n) for p in PEOPLE for n in range(1, 6)):
        (root / person).mkdir(exist_ok=True)
        placed = [(f"{person}/{n}", 120 + 12 * n, 120, 1 + n / 10)]
        scene(orl, placed, (320, 240)).save(root / person / f"{n}.jpg", quality=92)
    return root


@pytest.fixture(scope="module")
def photo_model(album):
    return kfda_face.train(album, None, config="gabor").model


def test_alignment_follows_shift_scale_and_rotation():
    image = Image.fromarray(data.astronaut()[:300, :400]).convert("L")
    (before,) = (found.pose for found in Cascade().detect(Picture(image), guess=False))
    turned = image.rotate(-8, Image.Resampling.BICUBIC, center=before[:2], translate=(20, 10))
    (after,) = (f.pose for f in Cascade().detect(Picture(turned.resize((600, 450))), guess=False))
    assert after[:3] == pytest.approx(1.5 * np.add(before[:3], (20, 10, 0)), abs=6)
    assert np.degrees(after.angle - before.angle) == pytest.approx(8, abs=3)


def test_a_gallery_of_photos_names_scenes_and_tight_crops(orl, photo_model):
    assert photo_model.framing.kind == "photos"
    scene(orl, [("s7/8", 400, 200, 2)]).save("scene.png")
    assert [m.name for m in kfda_face.identify(["scene.png", orl / "s21/9.pgm"], photo_model)] == [
        "s7",
        "s21",
    ]


def test_a_gallery_of_crops_names_a_face_in_a_scene(orl):
    model = kfda_face.train(orl, None, exclude=["8.pgm"]).model
    scene(orl, [("s7/8", 800, 300, 3)], (1200, 900)).rotate(5, center=(800, 300)).save("scene.png")
    (match,) = kfda_face.identify("scene.png", model, false_accept=0.1)
    assert match.name == "s7"
    assert centre(match.box) == pytest.approx((800, 315), abs=30)
    assert kfda_face.identify("scene.png", model, find_faces="never")[0].box is None


@pytest.mark.parametrize(("scenes", "framing"), [(1, "crops"), (3, "photos")])
def test_a_mixed_gallery(orl, album, scenes, framing, tmp_path):
    for person, n in ((p, n) for p in PEOPLE for n in range(1, 6)):
        (tmp_path / person).mkdir(exist_ok=True)
        shutil.copy(
            album / person / f"{n}.jpg" if n <= scenes else orl / person / f"{n}.pgm", person
        )
    model = kfda_face.train(tmp_path, None, config="gabor").model
    assert (model.framing.kind, len(model.photos)) == (framing, 30)
    probes = [orl / person / "9.pgm" for person in PEOPLE]
    assert [m.name for m in kfda_face.identify(probes, model, closed_set=True)] == PEOPLE


@pytest.mark.parametrize("picture", ["coffee", "chelsea", "brick", "coins"])
def test_clutter_is_no_face_even_in_a_closed_set(photo_model, picture):
    Image.fromarray(getattr(data, picture)()).save("clutter.png")
    (match,) = kfda_face.identify("clutter.png", photo_model, closed_set=True)
    assert (match.status, match.score, match.box) == ("no_face", None, None)


def test_a_bystander_is_never_enrolled(orl, album, tmp_path):
    root = shutil.copytree(album, tmp_path / "album")
    for name, placed in {
        "dominant": [("s2/6", 320, 240, 2.5), ("s33/1", 80, 100, 1)],
        "fits": [("s33/1", 180, 240, 2), ("s2/7", 460, 240, 2)],
        "corner": [("s33/2", 50, 60, 0.75)],
        "neither": [("s33/1", 180, 240, 2), ("s38/1", 460, 240, 2)],
    }.items():
        scene(orl, placed).save(root / "s2" / f"{name}.png")
    training = kfda_face.train(root, None, config="gabor")
    assert [(Path(file).name, "clearly" in why) for file, why in training.skipped] == [
        ("corner.png", True),
        ("neither.png", True),
    ]
    assert kfda_face.identify(orl / "s33/1.pgm", training.model)[0].status == "unknown"


def test_scenery_is_never_enrolled(kfda):
    Image.fromarray(data.coffee()).save("coffee.png")
    assert "No face was found" in kfda("enroll", "alice", "coffee.png", status=1).stderr


def test_small_photos_among_crops_are_prepared_as_probes_are(orl, tmp_path):
    for person in PEOPLE:
        shutil.copytree(orl / person, tmp_path / "faces" / person)
    (tmp_path / "faces/s33").mkdir()
    for n in range(1, 5):
        scene(orl, [(f"s33/{n}", 70 + 10 * n, 95, 1)], (190, 190)).save(f"faces/s33/{n}.png")
    kfda_face.train("faces", config="gabor")
    assert [match.name for match in kfda_face.identify("faces/s33")] == ["s33"] * 4


@pytest.mark.parametrize("config", ["gabor", "photos", "dlib"])
def test_a_collage_under_every_orientation(orl, album, config, request, tmp_path):
    if config != "gabor":
        request.getfixturevalue("weights")
    model = kfda_face.train(album, None, config=config).model
    names = [*PEOPLE, "s33", "s38"]
    placed = [(f"{name}/9", 350 + 470 * i, 800 + 1300 * (i % 2), 5) for i, name in enumerate(names)]
    collage = scene(orl, placed, (4000, 3000))
    for orientation in range(1, 9):
        save_turned(collage, tmp_path / "collage.jpg", orientation)
        matches = kfda_face.identify("collage.jpg", model)
        assert np.allclose([centre(m.box) for m in matches], [p[1:3] for p in placed], atol=90)
        assert [match.candidates[0].name for match in matches[:6]] == PEOPLE
        assert [match.name for match in matches[6:]] == [None, None]
        assert config == "gabor" or [match.name for match in matches[:6]] == PEOPLE


def test_annotate_never_touches_an_original(kfda, orl, album):
    assert "whole photos" in kfda("train", album).stdout
    scene(orl, [("s7/8", 400, 200, 2)]).save("scene.jpg")
    before = Path("scene.jpg").read_bytes()
    (record,) = kfda.json("identify", "scene.jpg", "--annotate", ".")
    assert Path("scene.jpg").read_bytes() == before
    twice = [kfda.json("identify", ".", "--annotate", "named") for _ in range(2)]
    assert twice[0] == twice[1] == kfda.json("identify", ".")
    left, top, _, height = record["box"]
    red, green, _ = Image.open("scene-2.jpg").getpixel((left + 1, top + height // 2))
    assert green > red + 20


def test_the_learned_descriptor_gives_noise_no_face(orl, weights):
    model = kfda_face.train(orl, None, config="dlib", exclude=["s[1-4]?", "[4-9].pgm"]).model
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8)).save(
        "noise.png"
    )
    matches = kfda_face.identify(["noise.png", orl / "s3/5.pgm", orl / "s33/5.pgm"], model)
    assert [(m.status, m.name) for m in matches] == [
        ("no_face", None),
        ("known", "s3"),
        ("unknown", None),
    ]


def test_without_dlib_the_error_says_what_to_run(faces, monkeypatch):
    monkeypatch.setattr("kfda_face.faces.descriptors.table.find_spec", lambda name: None)
    with pytest.raises(kfda_face.KfdaError, match=r'uv tool install --python 3.14 "\.\[dlib\]"'):
        kfda_face.train(faces, None, config="dlib")
