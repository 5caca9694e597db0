"""Folders, file names, lists, .mat files and images, as users really have them."""

import os
import shutil
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import kfda_face
from datasets.fetch_orl import HEADER, mend
from kfda_face.base.errors import DataError
from kfda_face.media.datasets.labelled import open_dataset
from kfda_face.media.datasets.naming import name_in
from kfda_face.media.pictures import Picture
from tests import awkward
from tests.generated import crowd, face, save_face, write_people


def people_in(path, exclude=()):
    return dict(Counter(open_dataset(path, exclude).people))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("subject01.happy", "subject01"),
        ("subject01.happy.gif", "subject01"),
        ("s01_02.jpg", "s01"),
        ("01_02.jpg", "01"),
        ("Jane_Doe_0001.jpg", "Jane_Doe"),
        ("J.R. Smith (2).JPG", "J.R. Smith"),
        ("alice.jpg", "alice"),
        ("alice_2024-01-31.jpg", "alice"),
        ("alice_20240131_120000 - Copy.jpg", "alice"),
        ("User.1.12.jpg", "User.1"),
        ("person_3_1.jpg", "person_3"),
        ("Copy of IMG_0001.jpg", None),
        ("Imogen_1.jpg", "Imogen"),
        ("IMG_0001.jpg", None),
        ("DSC01234.JPG", None),
        ("PXL_20240101_120000123.jpg", None),
        ("20240101_120000.jpg", None),
        ("Screenshot 2024-01-01 at 10.00.00.png", None),
        ("7.pgm", None),
    ],
)
def test_names_in_a_flat_folder(file, name):
    assert name_in(file) == name


def test_camera_names_get_a_message(kfda, tmp_path):
    save_face(tmp_path / "faces/IMG_0001.jpg", 0, 0)
    assert "IMG_0001.jpg" in kfda("train", "faces", status=1).stderr


def test_clutter_is_passed_over(tmp_path):
    root = write_people(tmp_path / "faces", crowd(2, 2))
    for name in (
        "p0/._0.png",
        "__MACOSX/p0/0.png",
        ".git/a.png",
        "p1/x_Ambient.pgm",
        "p1/1.pgm.bad",
    ):
        save_face(root / name, 5, 0)
    for name in (".DS_Store", "p0/Thumbs.db", "README"):
        (root / name).write_bytes(b"\0\1 not an image")
    save_face(root / "p0/2019/summer/deep.png", 0, 7, size=(60, 70))
    (root / "empty").mkdir()
    (root / "p0/loop").symlink_to("..")
    (root / "p1/self").symlink_to("self")
    os.mkfifo(root / "p1/pipe")
    training = kfda_face.train(root, None)
    assert training.model.photo_counts == {"p0": 3, "p1": 2}
    assert not training.skipped
    assert any("empty" in note for note in training.notes)


def test_damaged_and_loose_files_are_listed(kfda, tmp_path):
    root = write_people(tmp_path / "faces", crowd(2, 2))
    (root / "p0/broken.jpg").write_bytes(b"\xff\xd8\xff")
    (root / "p1/gone.jpg").symlink_to("nowhere")
    save_face(root / "loose.png", 3, 0)
    done = kfda("train", root)
    assert all(name in done.stderr for name in ("broken.jpg", "gone.jpg", "loose.png"))
    assert "2 people, 4 photos" in done.stdout


def test_an_unreadable_folder_is_listed(tmp_path, monkeypatch):
    root, scandir = write_people(tmp_path, crowd(3, 1)), os.scandir

    def refuse(path):
        if path.endswith("p1"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert [skipped.file for skipped in open_dataset(root, ()).skipped] == [str(root / "p1")]


def test_a_wrapper_folder_is_opened_and_mentioned(tmp_path):
    write_people(tmp_path / "nested/unzipped/faces", crowd(2, 2))
    for person, photo in np.ndindex(2, 2):
        save_face(tmp_path / f"flat/unzipped/p{person}_{photo}.png", person, photo)
    for root in ("nested", "flat"):
        assert people_in(root) == {"p0": 2, "p1": 2}
        assert "single folder" in open_dataset(root, ()).notes[0]


def test_one_person_is_never_silent(tmp_path):
    assert "one person" in open_dataset(write_people(tmp_path, {"alice": 3}), ()).notes[0]


def test_composed_and_decomposed_names_are_one_person(tmp_path):
    for photo, (name, form) in enumerate((n, f) for n in ("José", "김민") for f in ("NFC", "NFD")):
        save_face(tmp_path / unicodedata.normalize(form, name) / f"{photo}.png", 0, photo)
    assert people_in(tmp_path) == {"José": 2, "김민": 2}


@pytest.mark.parametrize(
    "text",
    [
        "f/p0/0.png;Zoë\nf/p1/0.png;Doe, Jane\n",
        '\ufeffpath,label\r\nf/p0/0.png,Zoë\r\nf/p1/0.png,"Doe, Jane"\r\n,\r\n',
        "# note\rf\\p0\\0.png ; Zoë;\r\rf\\p1\\0.png;Doe, Jane;",
        "Year;Name;File name\n2020;Zoë;f/p0/0.png\n;Doe, Jane;f/p1/0.png",
        "f/p0/0.png\tZoë\nf/p1/0.png\tDoe, Jane",
    ],
)
def test_lists_as_they_are_saved(text, tmp_path):
    write_people(tmp_path / "data/f", crowd(2, 1))
    Path("data/list.csv").write_bytes(text.encode())
    assert kfda_face.train("data/list.csv", None).model.people == ["Doe, Jane", "Zoë"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.png;Zoë".encode("cp1252"), "UTF-8"),
        ("a.png;Zoe".encode("utf-16"), "UTF-8"),
        ("a.png;Zoe".encode("utf-16-le"), "UTF-16"),
        (b"a.png;x\nb.png\n", "line 2"),
        (b"a.png,Doe, Jane\n", "Quote"),
        (b"missing.png;x\n", "no file that exists"),
    ],
)
def test_bad_lists_name_the_cause(content, cause):
    Path("list.csv").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        open_dataset("list.csv", ())


def test_mat_rows_are_column_major_images():
    images = [np.asarray(face(person, 0, (32, 32))) for person in range(3)]
    savemat("set.mat", {"fea": [image.ravel("F") for image in images], "gnd": [[1.0], [2], [10]]})
    listing = open_dataset("set.mat", ())
    assert listing.people == ["1", "2", "10"]
    assert (np.asarray(listing.sources[2].read().grey) == images[2]).all()
    savemat("bad.mat", {"fea": np.ones((3, 70)), "gnd": [1, 2, 3]})
    with pytest.raises(DataError, match="square"):
        open_dataset("bad.mat", ())


def test_every_form_of_a_face_gets_its_name(kfda, model, tmp_path):
    folder = awkward.write_same(face(3, 50), tmp_path / "same")
    names = {Path(record["file"]).name: record["name"] for record in kfda.json("identify", folder)}
    assert names == dict.fromkeys(os.listdir(folder), "p3")


def test_lossless_forms_have_one_digest(tmp_path):
    folder = awkward.write_same(face(3, 50), tmp_path / "same")
    names = ("a.png", "a.bmp", "a.gif", "a.pgm", "ascii.pgm", "palette.png", "exif6.tif")
    assert len({Picture(str(folder / name)).digest for name in names}) == 1


def test_a_jpeg_and_its_lossless_copy_have_one_digest():
    Image.merge("RGB", [face(person, 0) for person in range(3)]).save("a.jpg")
    Image.open("a.jpg").save("a.png")
    assert Picture("a.jpg").digest == Picture("a.png").digest


def test_files_without_a_face_get_errors_and_the_batch_goes_on(kfda, model, probes, tmp_path):
    folder = awkward.write_refused(face(3, 50), tmp_path / "refused")
    *bad, good = kfda.json("identify", folder, "missing.jpg", probes / "p1/100.png", status=1)
    assert len(bad) == len(os.listdir(folder)) + 1
    assert all(r["status"] == "error" and r["error"] and r["score"] is None for r in bad)
    assert "324 megapixels" in next(r["error"] for r in bad if "huge" in r["file"])
    assert good["name"] == "p1"


def test_baseline_refuses_mixed_sizes(kfda, faces, tmp_path):
    kfda("train", faces, "--config", "baseline")
    odd = save_face(shutil.copytree(faces, tmp_path / "f") / "p0/odd.png", 0, 9, size=(50, 50))
    assert "50x50" in kfda.json("identify", odd, status=1)[0]["error"]
    assert "odd.png is 50x50" in kfda("train", "f", "--config", "baseline", status=1).stderr


def test_orl_line_ends_are_mended():
    pixels = np.tile(np.linspace(0, 250, 92).astype(np.uint8), (112, 1))
    pixels[5, 3] = pixels[100, 4] = 10
    pixels[60, 3:5] = 13, 10
    original = HEADER + pixels.tobytes()
    assert mend(original) == original
    assert mend(original.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")) == original
