"""No later change loses or overrules an answer by accident."""

import re
from pathlib import Path

import numpy as np
import pytest

import kfda_face
from kfda_face.gallery.answers.teaching import taught
from tests.album.scenes import STRANGER, photo


@pytest.fixture
def party(orl, family):
    """Alice, bob and a stranger."""
    return photo(orl, "party.jpg", "s8/6", "s7/6", f"{STRANGER}/1")


def names(photos):
    return [match.name for match in kfda_face.identify(photos)]


def test_moving_a_name_to_another_face_can_be_taken_back(party):
    kfda_face.enroll("Eve", party, face=1)
    moved = kfda_face.enroll("Eve", party, face=3)
    assert names(party) == ["alice", "bob", "Eve"]
    kfda_face.forget(answers=[answer.id for answer in moved.answers])
    assert names(party) == ["Eve", "bob", None]


def test_a_guess_at_the_face_overrules_no_answer(party):
    kfda_face.enroll("carol", party, face=2)
    with pytest.raises(kfda_face.KfdaError, match="otherwise of face 2"):
        kfda_face.enroll("bob", party)
    assert names(party)[1] == "carol"


def test_one_answer_does_not_let_train_drop_a_folder(party, shots):
    kfda_face.enroll("bob", party, face=2)
    kfda_face.rename("bob", "robert")
    with pytest.raises(kfda_face.KfdaError, match="would lack: robert"):
        kfda_face.train(shots, config="photos")


def test_an_answer_is_not_carried_to_another_photo_at_its_path(orl, party, shots):
    kfda_face.enroll("carol", party, face=1)
    photo(orl, party, "s21/6", "s32/6", "s7/7")
    with pytest.raises(kfda_face.KfdaError, match=r"party\.jpg"):
        kfda_face.train(shots, config="gabor")


def test_an_overruled_tag_leaves_no_name_in_the_model(party):
    kfda_face.identify(party, xmp=True)
    sidecar = Path("party.jpg.xmp")
    text = sidecar.read_text()
    for form in ('Name="{}"', "Name>{}<"):
        text = text.replace(form.format("alice"), form.format("Wilhelmina"), 1)
    sidecar.write_text(text)
    assert names(party)[0] == "Wilhelmina"
    kfda_face.enroll("carol", party, face=1)
    assert names(party)[0] == "carol"
    assert b"Wilhelmina" not in Path("model.kfda").read_bytes()


def test_an_answer_that_agrees_with_a_folder_overrules_nothing(shots, family):
    model = kfda_face.enroll("bob", shots / "bob/1.jpg", face=1).model
    # As another release or processor describes the same faces.
    filed = [(one, vector + np.float32(1e-4)) for one, vector in model.filed()]
    again = taught(model.setup, filed, model.answers)
    assert (again.set_aside, again.photos) == ((), model.photos)


def test_an_answer_leaves_a_like_photo_in_a_folder_alone(party):
    # The party has another photo from the sitting that alice's folder has.
    assert kfda_face.enroll("Twin", party, face=1).model.photo_counts["alice"] == 4
    assert kfda_face.forget("Twin").model.photo_counts["alice"] == 4


def test_a_name_deleted_in_xmp_stays_off_after_a_rename(party):
    kfda_face.identify(party, xmp=True)
    sidecar = Path("party.jpg.xmp")
    regions = r"(?s)<mwg-rs:RegionList>.*</mwg-rs:RegionList>"
    sidecar.write_text(re.sub(regions, "", sidecar.read_text()))
    assert names(party)[0] is None
    kfda_face.rename("alice", "Alicia")
    kfda_face.rename("Alicia", "Wilhelmina")
    assert names(party)[0] is None
    kfda_face.forget("Wilhelmina")
    assert b"Wilhelmina" not in Path("model.kfda").read_bytes()
