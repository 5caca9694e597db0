"""Copies of one shot, and Live Photos."""

from dataclasses import replace
from pathlib import Path

import pytest
from PIL import ImageEnhance, ImageOps

import kfda_face
from kfda_face.album.library import Library
from kfda_face.album.shots import is_one_shot, shot_numbers
from kfda_face.base.workers import Workers
from tests.album.scenes import film, photo, scene

EDITS = {
    "recompressed": lambda image: image,
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "overexposed": lambda image: ImageEnhance.Brightness(image).enhance(1.45),
    "cropped": lambda image: image.crop((12, 8, 200, 190)),
    "mirrored": ImageOps.mirror,
    "turned": lambda image: image.rotate(90, expand=True),
    "enlarged": lambda image: image.resize((1280, 960)),
}


@pytest.fixture
def seen(family_model):
    def look(*photos):
        library = Library(kfda_face.load(family_model).scanner(), "album.index", [], Workers(1))
        return [(source, scan.faces[0]) for source, scan in library.scans(photos)]

    return look


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_the_same_shot(orl, seen, edit):
    photo(orl, "a.jpg", "s8/1")
    EDITS[edit](scene(orl, "s8/1")).save("b.jpg", quality=50)
    photo(orl, "c.jpg", "s8/5")
    assert is_one_shot(seen("a.jpg", "b.jpg"))
    assert not is_one_shot(seen("a.jpg", "b.jpg", "c.jpg"))
    faces = seen("a.jpg", "c.jpg", "b.jpg")
    assert shot_numbers(faces).tolist() == [0, 1, 0]
    as_in_format_1 = [(source, replace(face, sketch=b"")) for source, face in faces]
    assert shot_numbers(as_in_format_1).tolist() == [0, 1, 0]


def test_photos_from_one_sitting_are_different_shots(orl, seen):
    files = [photo(orl, f"{n}.jpg", f"s7/{n}") for n in range(1, 11)]
    assert shot_numbers(seen(*files)).tolist() == list(range(10))


def test_a_live_photo_is_one_shot(orl, seen):
    photo(orl, "IMG_1.JPG", "s8/1")
    film("IMG_1.MOV", [scene(orl, "s8/5")])
    assert is_one_shot(seen("IMG_1.JPG", "IMG_1.MOV"))
    assert not is_one_shot(seen("IMG_1.JPG", Path("IMG_1.MOV").rename("IMG_2.MOV")))
