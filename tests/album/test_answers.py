"""What the user says about a face is final, wherever the photo goes."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

import kfda_face
from kfda_face.base.errors import SettingError
from tests.album.scenes import STRANGER, contents, film, photo, scene


@pytest.fixture
def party(orl, family):
    """Alice, bob and a stranger."""
    return photo(orl, "album/party.jpg", "s8/6", "s7/6", f"{STRANGER}/1")


def names(photos, **options):
    return [match.name for match in kfda_face.identify(photos, **options)]


def test_the_commands_correct_faces_and_take_answers_back(kfda, party):
    kfda("enroll", "carol", party, "--face", 1)
    kfda("reject", party, "--face", 2, "--name", "bob")
    undo = kfda("reject", party, "--face", 3).stdout.split("back: kfda ")[1].split()
    records = kfda.json("identify", party)
    assert [(one["face"], one["name"], one["named_by"], one["reason"]) for one in records] == [
        (1, "carol", "user", None),
        (2, None, None, "rejected"),
        (3, None, None, "ignored"),
    ]
    assert [one["kind"] for one in kfda.json("info", "--answers")["answers"]] == [
        "is",
        "not",
        "nobody",
    ]
    kfda(*undo)
    rows = list(csv.DictReader(io.StringIO(kfda("identify", party, "--format", "csv").stdout)))
    assert (rows[2]["face"], rows[2]["reason"]) == ("3", "below_threshold")


def test_the_latest_answer_wins_and_the_one_before_returns(party):
    kfda_face.enroll("carol", party, face=1)
    (second,) = kfda_face.enroll("dan", party, face=1).answers
    assert names(party)[0] == "dan"
    assert kfda_face.load("model.kfda").photo_counts["carol"] == 4
    kfda_face.forget(answers=second.id)
    assert names(party)[0] == "carol"
    kfda_face.reject(party, name="carol")
    assert names(party)[0] != "carol"


def test_an_answer_follows_its_photo_and_stays_off_others(orl, party, shots):
    kfda_face.enroll("carol", party, face=1)
    with Image.open(party) as image:
        image.save("album/worse.jpg", quality=40, comment="Retagged")
        image.resize((720, 360)).save("album/larger.png")
    party.rename("album/moved.jpg")
    other = photo(orl, "other.jpg", "s8/7", "s7/7")
    assert "Kept 1 answer" in " ".join(kfda_face.train(shots, config="photos", force=True).notes)
    for options in ({}, {"index": "album.index"}, {"index": "album.index"}):
        found = kfda_face.identify("album", names="carol", **options)
        assert [(match.face, match.named_by) for match in found] == [(1, "user")] * 3
    assert [match.named_by for match in kfda_face.identify(other)] == ["model", "model"]


def test_answers_are_obeyed_by_verify_sort_and_xmp(party):
    kfda_face.enroll("carol", party, face=1)
    kfda_face.reject(party, face=2)
    assert kfda_face.verify("carol", party)
    assert not kfda_face.verify("alice", party)
    assert not kfda_face.verify("bob", party)
    assert names(party, closed_set=True)[:2] == ["carol", None]
    kfda_face.identify(party, sort="sorted", xmp=True)
    assert list(contents("sorted")) == ["carol/party.jpg"]
    sidecar = Path("album/party.jpg.xmp").read_text()
    assert ("carol" in sidecar, "alice" in sidecar, "bob" in sidecar) == (True, False, False)


def test_sorting_again_takes_a_corrected_photo_out_of_the_wrong_folder(party):
    kfda_face.identify(party, sort="sorted")
    Path("sorted/bob/party.jpg").unlink()
    Path("sorted/bob/party.jpg").write_bytes(b"The user's own edit")
    kfda_face.enroll("carol", party, face=1)
    kfda_face.reject(party, face=2)
    kfda_face.identify(party, sort="sorted")
    expected = {"bob/party.jpg": b"The user's own edit", "carol/party.jpg": party.read_bytes()}
    assert contents("sorted") == expected


@pytest.mark.parametrize("moved", [False, True])
def test_an_answer_on_a_crop_from_group_is_about_its_photo(orl, party, moved):
    photo(orl, "album/other.jpg", "s8/7")
    kfda_face.group("album", output="people")
    (crop,) = Path("people").glob("*/party-*.jpg")
    if moved:
        party = party.rename("elsewhere.jpg")
    kfda_face.enroll("carol", crop)
    assert names(party)[0] == names(crop)[0] == "carol"
    assert len(kfda_face.forget(photos=party).answers) == 1
    assert names(party)[0] == "alice"


def test_forget_takes_the_photo_that_a_crop_was_made_from(orl, shots):
    kfda_face.group(shots, output="people")
    before = kfda_face.train("people").model
    (gone,) = kfda_face.forget(photos=shots / "alice/2.jpg").photos
    assert Path(gone.source).name.startswith("2-")
    assert len(kfda_face.load("model.kfda").photos) == len(before.photos) - 1


def test_a_drawn_box_is_a_face_from_then_on(kfda, orl, family):
    image = scene(orl, "s7/6")
    image.paste(Image.open(orl / "s8/6.pgm").crop((0, 0, 92, 40)).resize((70, 90)), (220, 100))
    image.save("missed.jpg", quality=92)
    assert names("missed.jpg", index="album.index") == ["bob"]
    kfda("enroll", "alice", "missed.jpg", "--box", "220,100,70,90")
    Image.open("missed.jpg").save("copy.jpg", quality=70)
    for path in ("missed.jpg", "copy.jpg"):
        (match,) = kfda_face.identify(path, index="album.index", names="alice")
        assert (match.face, match.box) == (2, (220, 100, 70, 90))
    assert names(photo(orl, "other.jpg", "s7/6")) == ["bob"]
    with pytest.raises(SettingError, match="outside"):
        kfda_face.enroll("alice", "missed.jpg", box=(900, 0, 50, 50))


def test_a_face_in_a_video_can_be_answered(orl, family):
    clip = film("clip.mp4", [scene(orl, "s8/6")])
    kfda_face.enroll("carol", clip, face=1)
    assert names(clip)[0] == "carol"


def test_an_answer_overrules_a_folder_until_it_is_taken_back(shots, family):
    (answer,) = kfda_face.reject(shots / "alice/1.jpg", name="alice").answers
    training = kfda_face.train(shots, config="photos")
    assert "not learned: alice/1.jpg" in " ".join(training.notes)
    assert training.model.photo_counts["alice"] == 3
    assert kfda_face.forget(answers=answer.id).model.photo_counts["alice"] == 4


def test_answers_are_described_again_for_another_descriptor(party, shots):
    kfda_face.enroll("carol", party, face=1)
    kfda_face.train(shots, config="gabor")
    assert names(party)[0] == "carol"
    party.rename("moved.jpg")
    with pytest.raises(kfda_face.KfdaError, match=r"party\.jpg"):
        kfda_face.train(shots, config="photos")


def test_names_edited_in_xmp_are_answers_and_the_later_word_wins(party):
    sidecar = Path("album/party.jpg.xmp")

    def retype(old, new):
        text = sidecar.read_text()
        for form in ('Name="{}"', "Name>{}<"):
            text = text.replace(form.format(old), form.format(new), 1)
        sidecar.write_text(text)

    kfda_face.identify(party, xmp=True, index="album.index")
    retype("alice", "carol")
    (match,) = kfda_face.identify("album", names="carol", index="album.index")
    assert (match.face, match.named_by) == (1, "user")
    kfda_face.enroll("dan", party, face=1)
    sidecar.touch()
    assert names(party)[0] == "dan"
    retype("carol", "Gran")
    assert names(party)[0] == "Gran"


def test_forget_erases_answers_and_our_regions(kfda, party):
    kfda_face.enroll("dan", party, face=3)
    kfda_face.enroll("Wilhelmina", party, face=3)
    kfda_face.reject(party, face=1, name="Wilhelmina")
    kfda_face.identify(party, xmp=True)
    assert "--xmp ALBUM" in kfda("forget", "Wilhelmina").stderr
    assert b"Wilhelmina" not in Path("model.kfda").read_bytes()
    assert len(kfda_face.load("model.kfda").answers) == 0
    assert "out of 1 sidecar" in kfda("forget", "Wilhelmina", "--xmp", "album").stderr
    sidecar = Path("album/party.jpg.xmp").read_text()
    assert ("Wilhelmina" in sidecar, "bob" in sidecar) == (False, True)


def test_merging_two_people_ends_what_told_them_apart(party):
    kfda_face.enroll("carol", party, face=1)
    kfda_face.reject(party, face=1, name="alice")
    kfda_face.rename("carol", "alice")
    assert names(party)[0] == "alice"


def test_searching_by_company_and_date(orl, party):
    for name, taken, faces in [
        ("a", "2018:12:31 23:59:59", ["s8/7", "s7/7"]),
        ("b", "2019:07:14 15:30:00", ["s8/8"]),
        ("c", "2019:12:31 23:59:59", ["s7/8", "s8/9"]),
    ]:
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = taken
        scene(orl, *faces).save(f"album/{name}.jpg", exif=exif)
    party.unlink()

    def files(**options):
        matches = kfda_face.identify("album", index="album.index", **options)
        return "".join(sorted({Path(match.file).stem for match in matches}))

    assert files(names=["alice", "bob"], together=True) == "ac"
    assert files(since=2019) == files(since="2019-7-14") == "bc"
    assert files(until="2019-07") == "ab"
    assert files(names=["alice", "bob"], together=True, since=2019, until=2019) == "c"
    for bad in ({"since": "14/07/2019"}, {"since": 2020, "until": 2019}, {"together": True}):
        with pytest.raises(SettingError):
            files(**bad)


def test_unsure_never_asks_what_was_answered(orl, party):
    for number in (2, 3, 4):
        photo(orl, f"album/{number}.jpg", f"{STRANGER}/{number}", f"s8/{number + 5}")
    options = {"unsure": True, "false_accept": 0.2}
    first, *_ = kfda_face.identify("album", **options)
    kfda_face.enroll("dan", first.file, face=first.face)
    asked = [(match.file, match.face) for match in kfda_face.identify("album", **options)]
    assert (first.file, first.face) not in asked


@pytest.mark.parametrize("option", [{"sort": "sorted"}, {"xmp": True}])
def test_an_image_in_memory_cannot_be_filed(party, option):
    with pytest.raises(SettingError, match="in memory"):
        kfda_face.identify(party.read_bytes(), **option)


def test_reject_does_not_guess_the_face(party):
    shutil.copy("model.kfda", "before.kfda")
    with pytest.raises(kfda_face.KfdaError, match="kfda reject --face N"):
        kfda_face.reject(party)
    with pytest.raises(kfda_face.KfdaError, match="Did you mean 'alice'"):
        kfda_face.reject(party, face=1, name="alcie")
    assert Path("model.kfda").read_bytes() == Path("before.kfda").read_bytes()


def test_many_answers_are_one_change(party):
    alice, bob, stranger = kfda_face.identify(party)
    statements = [(alice, "is", "carol"), (bob, "not", "bob"), (stranger, "is", "Eve")]
    with pytest.raises(SettingError):
        kfda_face.answer([*statements, (bob, "maybe", "dan")])
    assert names(party) == ["alice", "bob", None]
    assert len(kfda_face.answer(statements).answers) == 3
    assert names(party) == ["carol", None, "Eve"]
