"""YuNet and SFace: their weights, their rewritten graphs, and the photos that they must handle."""

import bz2
import shutil
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image, ImageOps
from skimage import data

import kfda_face
from kfda_face.faces import weights as weights_module
from kfda_face.faces.descriptors import dlib_resnet, sface
from kfda_face.faces.detectors import yunet_network
from kfda_face.faces.scanning import PhotoScanner
from kfda_face.faces.studio import is_studio_set
from kfda_face.media.datasets.labelled import list_people
from kfda_face.media.sources import sources_of
from kfda_face.settings.auto import resolve
from kfda_face.settings.presets import Request
from tests.faces.test_photos import PEOPLE, centre, scene
from tests.generated import crowd, face, portrait, write_portraits

FILES = [sface.WEIGHTS.path.name, yunet_network.WEIGHTS.path.name]


@pytest.fixture(scope="module")
def people(orl, weights):
    return kfda_face.train({p: orl / p / "1.pgm" for p in PEOPLE}, None, config="photos").model


@pytest.fixture
def hub(weights, tmp_path):
    """A loopback server laid out as the makers' hub is, and an environment that points at it."""
    served = tmp_path / "served"
    for each in (sface.WEIGHTS, yunet_network.WEIGHTS):
        (target := served / each.url.removeprefix(f"{weights_module.HUB}/")).parent.mkdir(
            parents=True
        )
        shutil.copy(weights / target.name, target)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield (
            served,
            {
                "HF_ENDPOINT": address,
                "KFDA_WEIGHTS": str(tmp_path / "cache"),
                "KFDA_OFFLINE": "0",
                "NO_PROXY": "127.0.0.1",
            },
        )
        server.shutdown()


def test_the_first_run_downloads_the_weights(kfda, hub, tmp_path):
    done = kfda("train", write_portraits(tmp_path / "faces", crowd(2, 2)), env=hub[1])
    assert ("No photo is sent" in done.stderr, "Config: photos" in done.stdout) == (True, True)
    assert "Downloading" not in kfda("identify", "faces", env=hub[1] | {"KFDA_OFFLINE": "1"}).stderr
    assert kfda.json("info")["config"] == "photos"
    Path("cache", FILES[0]).unlink()
    assert (
        "kfda weights"
        in kfda("identify", "faces", env=hub[1] | {"KFDA_OFFLINE": "1"}, status=2).stderr
    )


def test_a_mirror_and_wrong_files(kfda, hub, weights):
    served, env = hub
    download = partial(kfda, "weights", "--config", "dlib", "--source", env["HF_ENDPOINT"], env=env)
    names = [dlib_resnet.LANDMARKS.path.name, dlib_resnet.NETWORK.path.name]
    assert "404" in download(status=2).stderr
    (served / f"{names[0]}.bz2").write_bytes(bz2.compress(b"something else"))
    assert "SHA-256" in download(status=2).stderr
    assert not list(Path("cache").iterdir())
    shutil.copy(weights / names[1], "cache")
    (served / f"{names[0]}.bz2").write_bytes(bz2.compress((weights / names[0]).read_bytes(), 1))
    download()
    assert Path("cache", names[0]).read_bytes() == (weights / names[0]).read_bytes()


def test_without_weights_auto_falls_back_and_photos_refuses(tmp_path, monkeypatch):
    faces = write_portraits(tmp_path / "faces", crowd(2, 2))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "KFDA_OFFLINE": ""}
        for name, value in (env | {"KFDA_WEIGHTS": "none", "NO_PROXY": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(weights_module, "PATIENCE", 0.3)
        training = kfda_face.train(faces, None)
        assert (training.model.setup.config, "kfda weights" in training.notes[0]) == ("gabor", True)
        with pytest.raises(kfda_face.KfdaError, match=r"cannot be reached.*kfda weights"):
            kfda_face.train(faces, None, config="photos")


def test_the_weights_folder_may_be_read_only(kfda, weights, tmp_path):
    Path("shelf").mkdir()
    for name in FILES:
        shutil.copy(weights / name, "shelf")
    faces = write_portraits(tmp_path / "f", crowd(2, 1))
    env = {"KFDA_WEIGHTS": "shelf", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    kfda("train", faces, env=env)
    prepared = sorted(Path("shelf").glob(".*prepared*"))
    assert len(prepared) == 2
    for path in prepared:
        path.unlink()
        path.mkdir()  # Not even root can write a file there.
    assert "2 people" in kfda("train", faces, env=env).stdout
    cached = sorted(Path("cache").rglob(".*prepared*"))
    assert [path.name for path in cached] == [path.name for path in prepared]


def test_studio_sets_need_no_weights(weights):
    def chosen(*images):
        return resolve(Request.of("auto", {}), list_people({"a": images}, ())).config

    small, large, tinted = (
        face(0, 0),
        face(0, 1, (300, 300)),
        ImageOps.colorize(face(0, 2), "navy", "pink"),
    )
    assert chosen(small, face(0, 1, (200, 150)).convert("RGB")) == "gabor"
    assert chosen(large, face(0, 2, (300, 300))) == "gabor"
    assert chosen(small, large) == chosen(small, tinted) == "photos"


def test_black_and_white_prints_of_one_size_are_no_studio_set():
    def is_studio(images):
        return is_studio_set(list(sources_of([image.convert("L") for image in images])))

    scenery = [Image.fromarray(each()) for each in (data.coffee, data.chelsea, data.astronaut)]
    prints = [image.resize((320, 240)) for image in scenery]
    for person, image in enumerate(prints):
        image.paste(face(person, 0, (80, 100)), (120, 70))
    sittings = [portrait(person, 0) for person in range(3)]
    assert not is_studio(prints)
    assert is_studio(sittings)
    assert not is_studio([image.resize((1600, 1200)) for image in sittings])


def test_a_face_in_a_long_screenshot_is_found(weights):
    screenshot = Image.new("RGB", (1080, 14_000), "white")
    screenshot.paste(Image.fromarray(data.astronaut()).resize((460, 460)), (300, 9000))
    (found,) = PhotoScanner(sface.SFace())(next(sources_of(screenshot))).faces
    assert (70 < found.box.width < 100, 9000 < found.box.top < 9100, found.doubt) == (
        True,
        True,
        None,
    )


def test_the_prepared_graphs_agree_with_the_makers(weights):
    import onnxruntime

    pixels = np.asarray(
        Image.fromarray(data.astronaut()).crop((150, 50, 300, 200)).resize((112, 112))
    )
    planes = pixels.transpose(2, 0, 1)[None].astype(np.float32)
    original = onnx.load(sface.WEIGHTS.path)
    del original.graph.input[1:]
    (theirs,) = onnxruntime.InferenceSession(original.SerializeToString(), _plain_options()).run(
        None, {"data": planes}
    )[0]
    (ours,) = sface._NETWORK(pixels)[0]
    assert ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs) > 0.99

    pixels = np.asarray(Image.fromarray(data.astronaut()).resize((640, 640)))
    blue_first = pixels[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32)
    session = onnxruntime.InferenceSession(yunet_network.WEIGHTS.path)
    theirs = np.concatenate(
        session.run(["kps_8", "kps_16", "kps_32"], {"input": blue_first}), axis=1
    )
    assert np.allclose(yunet_network._NETWORK(pixels)[0][0, 6:].T, theirs, atol=1e-3)


def _plain_options():
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    return options


CHANGES = {
    **{
        f"turned {d}": lambda photo, d=d: photo.rotate(d, Image.Resampling.BICUBIC, expand=True)
        for d in (30, 90, 180, 270)
    },
    "close-up": lambda photo: photo.crop((245, 165, 395, 335)).resize((1324, 1500)),
    "dark": lambda photo: photo.point(lambda value: value // 12),
    "small": lambda photo: photo.reduce(5),
}


@pytest.mark.parametrize("change", CHANGES)
def test_hard_photos_are_named(orl, people, change):
    photos = [CHANGES[change](scene(orl, [(f"{person}/2", 320, 240, 2)])) for person in PEOPLE]
    named = [
        [match.name for match in kfda_face.identify(photo, people) if match.name]
        for photo in photos
    ]
    assert sum(names == [person] for names, person in zip(named, PEOPLE, strict=True)) >= 5
    assert all(set(names) <= {person} for names, person in zip(named, PEOPLE, strict=True))


def test_small_faces_in_a_panorama_get_boxes_in_its_own_pixels(orl, people):
    placed = [
        (f"{person}/2", 700 + 1500 * i, 300 + 250 * i, 2.1) for i, person in enumerate(PEOPLE)
    ]
    matches = [m for m in kfda_face.identify(scene(orl, placed, (10_000, 2000)), people) if m.name]
    assert [(m.name, m.width, m.height) for m in matches] == [(p, 10_000, 2000) for p in PEOPLE]
    assert np.allclose([centre(m.box) for m in matches], [p[1:3] for p in placed], atol=30)
    assert all(m.box.height > m.box.width for m in matches)


def test_min_face_looks_harder_but_a_tiny_face_is_never_named(orl, people):
    photo = scene(orl, [("s7/2", 900, 700, 0.42), ("s7/2", 2000, 700, 0.24)], (6000, 1500))
    assert [match.status for match in kfda_face.identify(photo, people)] == ["no_face"]
    matches = kfda_face.identify(photo, people, min_face=12)
    assert [
        (match.name, match.reason) for match in matches if match.box.top in range(650, 720)
    ] == [("s7", None), (None, "too_small")]


@pytest.mark.parametrize("picture", ["coffee", "chelsea", "brick", "rocket"])
def test_scenery_and_cats_are_neither_named_nor_enrolled(people, picture):
    pixels = getattr(data, picture)()
    assert {match.name for match in kfda_face.identify(pixels, people)} == {None}
    with pytest.raises(kfda_face.KfdaError, match="No photo of x can be used"):
        kfda_face.enroll("x", pixels, config="photos")


def test_finding_faces_needs_no_gallery(weights):
    (face,) = PhotoScanner(sface.SFace())(next(sources_of(data.astronaut()))).faces
    assert centre(face.box) == pytest.approx((225, 120), abs=15)
    assert (face.detection.landmarks.shape, face.vector.shape) == ((5, 2), (128,))


def test_the_owner_is_the_face_that_agrees_with_the_other_photos(kfda, orl, weights):
    scene(orl, [("s33/1", 320, 240, 2.5), ("s2/6", 90, 130, 1)]).save("behind.png")
    scene(orl, [("s33/2", 180, 240, 2), ("s38/1", 460, 240, 2)]).save("pair.png")
    kfda_face.train({"s2": [orl / "s2/1.pgm", orl / "s2/2.pgm", "behind.png"]}, config="photos")
    assert [match.name for match in kfda_face.identify("behind.png")] == ["s2", None]
    assert "--face N`: 1 at" in kfda("enroll", "x", "pair.png", status=1).stderr
    assert "no face 3" in kfda("enroll", "x", "pair.png", "--face", 3, status=2).stderr
    for number, expected in ((1, ["x", None]), (2, [None, "x"])):
        kfda("enroll", "x", "pair.png", "--face", number)
        assert [match.name for match in kfda_face.identify("pair.png")] == expected
    assert "as the most prominent" in kfda("enroll", "s33", "behind.png").stderr


def test_a_group_photo_may_be_filed_under_each_of_its_people(orl, weights):
    both = scene(orl, [("s2/6", 180, 240, 2), ("s5/6", 460, 240, 2)])
    gallery = {p: [orl / p / "1.pgm", orl / p / "2.pgm", both] for p in ("s2", "s5")}
    assert (kfda_face.train(gallery, None).notes, kfda_face.audit(gallery).findings) == ([], [])
