"""From a pile of photos to folders that train."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import kfda_face
from kfda_face.faces.descriptors.sface import SFace
from kfda_face.faces.face import Box, Detection, Face, Pose
from kfda_face.gallery.judging.clustering import Clustering
from kfda_face.gallery.judging.unnamed import Lookalikes, unnamed_groups
from tests.album.scenes import PEOPLE, STRANGER, contents, film, photo, scene


@pytest.fixture
def pile(orl, weights):
    """Alice five times, Bob four times (once with her), Carol twice, and a stranger."""
    shown = [[f"s8/{n}"] for n in range(1, 5)] + [[f"s7/{n}"] for n in range(1, 4)]
    shown += [["s8/5", "s7/4"], ["s32/1"], ["s32/2"], [f"{STRANGER}/1"]]
    for number, faces in enumerate(shown):
        photo(orl, f"pile/IMG_{number}.jpg", *faces)
    return Path("pile")


def test_group_rename_train_identify(kfda, orl, pile):
    records = kfda.json("group", pile, "--output", "people", "--index", "album.index")
    assert [record["group"] and record["group"][-1] for record in records] == [*"11112221233", None]
    assert records == kfda.json("group", pile, "--index", "album.index")
    assert set(records[0]) == {"file", "box", "group", "time"}
    rows = [line.split()[:2] for line in kfda("group", pile).stdout.splitlines()[1:]]
    assert rows == [["person-001", "5"], ["person-002", "4"], ["person-003", "2"]]

    (cut,) = Path("people/person-002").glob("IMG_7-*.jpg")
    assert str(pile.resolve() / "IMG_7.jpg").encode() in Image.open(cut).info["xmp"]
    Path("people/person-001").rename("people/alice")
    Path("people/person-002").rename("people/bob")
    shutil.rmtree("people/person-003")
    assert "2 people, 9 photos" in kfda("train", "people").stdout
    photo(orl, "new.jpg", "s7/9", "s32/9", "s8/9")
    assert [record["name"] for record in kfda.json("identify", "new.jpg")] == ["bob", None, "alice"]
    assert not any("people" in record["file"] for record in kfda.json("identify", "."))


def test_cuts_of_grey_photos_train_as_photos(orl, weights):
    photos = [orl / f"{person}/{n}.pgm" for person in PEOPLE.values() for n in (1, 2, 3)]
    kfda_face.group(photos, output="people")
    training = kfda_face.train("people", None)
    assert (training.model.setup.config, len(training.model.photos)) == ("photos", 12)


def test_output_replaces_only_its_own_untouched_folder(kfda, pile):
    kfda("group", pile, "--output", "people")
    first = contents("people")
    Path("people/person-001/.DS_Store").touch()
    kfda("group", pile, "--output", "people")
    assert contents("people") == first
    assert "being grouped" in kfda("group", "people", "--output", "people", status=1).stderr
    cut = next(Path("people/person-003").iterdir())
    for old, new in [
        ("people/person-001", "people/alice"),
        (cut, f"people/person-002/{cut.name}"),
        ("pile/IMG_0.jpg", "people/person-001/mine.jpg"),
    ]:
        Path(old).rename(new)
        before = contents("people")
        assert "Nothing was changed" in kfda("group", pile, "--output", "people", status=1).stderr
        assert contents("people") == before
        Path(new).rename(old)
    assert "Nothing was changed" in kfda("group", pile, "--output", pile, status=1).stderr


def test_a_model_names_its_people(orl, pile, shots):
    model = kfda_face.train({"../bob": shots / "bob", "person-001": shots / "dan"}, None).model
    photo(orl, "pile/once.jpg", "s21/9")
    groups = kfda_face.group(pile, model=model, output="people").groups
    assert [(one.name, one.known, len(one.faces)) for one in groups] == [
        ("person-002", False, 5),
        ("../bob", True, 4),
        ("person-003", False, 2),
        ("person-001", True, 1),
    ]
    assert not Path("bob").exists()


def test_untidy_piles(kfda, orl, pile):
    shutil.copy(pile / "IMG_10.jpg", pile / "copy.jpg")
    photo(orl, pile / "mirror.jpg", "s8/6", "s8/7")
    (pile / "broken.jpg").write_text("no")
    done = kfda("group", pile, "--format", "json", "--report", "sheet")
    groups = {}
    for record in json.loads(done.stdout):
        groups.setdefault(Path(record["file"]).stem, set()).add(record["group"])
    assert groups["copy"] == {None}
    assert groups["mirror"] == {"person-001", None}
    assert all(groups[f"IMG_{n}"] == {"person-001"} for n in range(4))
    assert "broken.jpg" in done.stderr
    assert Path("sheet/index.html").read_text().count("<img") == 12
    assert "No photo can be read" in kfda("group", pile / "broken.jpg", status=1).stderr


def test_photos_in_memory_and_with_nobody(orl, weights):
    grouping = kfda_face.group([scene(orl, "s8/1"), scene(orl, "s8/2")], output="people")
    assert [len(one.faces) for one in grouping.groups] == [len(contents("people"))] == [2]
    Image.linear_gradient("L").save("sky.png")
    assert kfda_face.write_group_report("sheet", kfda_face.group("sky.png")).exists()


PLAIN = replace(
    SFace.traits, strangers=replace(SFace.traits.strangers, population=None, same_person=0.45)
)


def clusters(vectors, pictures, doubtful=()):
    seen = [
        Detection(Box(0, 0, 50, 50), Pose(0, 0, 50), doubt="unclear" if n in doubtful else None)
        for n in range(len(vectors))
    ]
    clustering = Clustering([*map(Face, vectors, seen, strict=True)], np.array(pictures), PLAIN)
    return sorted(sorted(rows.tolist()) for rows in clustering.complete(clustering.members()))


def alike(cosines):
    """Return vectors with zero means and these cosines between them."""
    rows = np.linalg.cholesky(cosines)
    return np.hstack([rows, -rows])


def test_a_doubtful_face_joins_one_group_and_bridges_none():
    vectors = alike([[1, 0.4, 0.7], [0.4, 1, 0.75], [0.7, 0.75, 1]])
    assert clusters(vectors, [0, 1, 2]) == [[0, 1, 2]]
    assert clusters(vectors, [0, 1, 2], doubtful=[2]) == [[0], [1, 2]]


def test_siblings_who_are_seen_together_stay_apart():
    vectors = alike(
        [[1, 0.8, 0.4, 0.5], [0.8, 1, 0.5, 0.5], [0.4, 0.5, 1, 0.8], [0.5, 0.5, 0.8, 1]]
    )
    assert clusters(vectors, [0, 1, 2, 3]) == [[0, 1, 2, 3]]
    assert clusters(vectors, [0, 1, 0, 3]) == [[0, 1], [2, 3]]


def test_compare(kfda, orl, weights):
    photo(orl, "a.jpg", "s8/1")
    photo(orl, "b.jpg", "s7/1", "s8/2")
    photo(orl, "c.jpg", "s7/2")
    Image.linear_gradient("L").save("sky.png")
    assert "The same person" in kfda("compare", "a.jpg", "b.jpg").stdout
    assert "Different people" in kfda("compare", "a.jpg", "c.jpg", status=1).stdout
    assert "sky.png" in kfda("compare", "a.jpg", "sky.png", status=2).stderr
    assert kfda.json("compare", "gone.jpg", "a.jpg", status=2)["status"] == "error"
    kfda("compare", "a.jpg", ".", status=2)
    kfda("compare", "a.jpg", "b.jpg", "--false-accept", "7", status=2)
    two, one = kfda_face.compare("a.jpg", "b.jpg"), kfda_face.compare("a.jpg", scene(orl, "s7/2"))
    assert two
    assert not one
    assert two.boxes[1].left > 160
    assert two.threshold > one.threshold  # Two faces get no second try.


def test_a_face_on_its_side_is_cut_upright(orl, weights):
    photos = [scene(orl, f"s8/{n}").rotate(90 * n, expand=True) for n in range(1, 5)]
    kfda_face.group(photos, output="people")
    faces = kfda_face.group("people").faces
    assert [one.face.detection.pose.angle for one in faces] == pytest.approx([0] * 4, abs=0.4)


def test_a_live_photo_and_an_edited_copy_are_nobody(orl, weights):
    photo(orl, "IMG_1.jpg", "s8/1")
    film("IMG_1.mov", [scene(orl, "s8/2")])
    photo(orl, "b.jpg", "s7/1")
    ImageOps.mirror(scene(orl, "s7/1")).save("b-edited.jpg", quality=50)
    grouping = kfda_face.group(".")
    assert (len(grouping.faces), grouping.groups) == (4, [])


def test_groups_agree_with_identify_and_obey_answers(kfda, pile, shots):
    kfda_face.train({"bob": shots / "bob"}, "model.kfda", config="photos")
    options = ("--model", "model.kfda", "--index", "album.index")
    kfda("reject", pile / "IMG_8.jpg", "--face", "1")
    kfda("reject", pile / "IMG_4.jpg", "--face", "1", "--name", "bob")
    names = [record["name"] for record in kfda.json("identify", pile, *options)]
    groups = [record["group"] for record in kfda.json("group", pile, *options)]
    assert [name == "bob" for name in names] == [group == "bob" for group in groups]
    assert names.count("bob") == 3
    unknown = kfda.json("group", pile, "--unknown", *options)
    assert [record["group"] for record in unknown] == [
        *["person-001"] * 4,
        None,
        "person-001",
        None,
    ]
    assert "--model" in kfda("group", pile, "--unknown", status=2).stderr


def test_blurred_faces_link_nobody_but_may_join():
    vectors = alike([[1, 0.8, 0.7], [0.8, 1, 0.7], [0.7, 0.7, 1]])

    def groups(*qualities):
        faces = [Face(v, quality=q) for v, q in zip(vectors, qualities, strict=True)]
        return [sorted(rows) for rows in unnamed_groups(faces, np.arange(3), PLAIN)]

    assert groups(8, 8, 8) == []
    assert groups(12, 12, 8) == groups(None, None, None) == [[0, 1, 2]]


def test_those_seen_together_are_not_probably_one():
    faces = [Face(vector) for vector in alike([[1, 0.44, 0.44], [0.44, 1, 0], [0.44, 0, 1]])]
    lookalikes = Lookalikes(faces, np.array([0, 0, 1]), PLAIN, np.arange(3)[:, None])
    assert [other for other, _ in lookalikes.of(0)] == [2]
