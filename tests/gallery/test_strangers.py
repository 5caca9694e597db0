from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import kfda_face
from tests.generated import crowd, save_face, write_people


@pytest.mark.parametrize("counts", [[5], [1], [1, 1], [2, 1, 1], [4] * 5, [3] * 20])
def test_small_galleries_know_their_people_and_nobody_else(counts, tmp_path):
    gallery = write_people(tmp_path / "faces", {f"p{i}": n for i, n in enumerate(counts)})
    model = kfda_face.train(gallery, None).model
    strangers = [save_face(tmp_path / f"{person}.png", person, 0) for person in range(50, 80)]
    assert {match.status for match in kfda_face.identify(strangers, model)} == {"unknown"}
    assert kfda_face.identify(save_face(tmp_path / "new.png", 0, 9), model)[0].name == "p0"


@pytest.mark.parametrize("config", ["gabor", "thesis"])
@pytest.mark.parametrize("people", [1, 2, 5, 20])
def test_noise_patterns_and_cats_get_no_name(orl, people, config, tmp_path):
    y, x = np.mgrid[:112, :92]
    noise = np.random.default_rng(0).integers(0, 256, x.shape)
    patterns = [noise, noise // 128, x, y, 255 * (y // 8 % 2), 255 * ((x // 9 + y // 9) % 2)]
    patterns += [np.hypot(x - 46, y - 56) * 3, data.chelsea(), data.chelsea()[20:290, 90:370]]
    for index, pattern in enumerate(patterns):
        Image.fromarray(pattern.astype(np.uint8)).save(f"{index}.png")
    others = [f"s{number}" for number in range(people + 1, 41)]
    model = kfda_face.train(orl, None, config=config, exclude=others).model
    assert [match.status for match in kfda_face.identify(tmp_path, model)] == ["unknown"] * 9


@pytest.mark.parametrize(
    ("people", "most_named", "least_found"),
    [(1, 0.015, 0.8), (2, 0.015, 0.85), (5, 0.015, 0.85), (20, 0.015, 0.85)],
)
def test_rates_on_real_faces(orl, people, most_named, least_found):
    (result,) = kfda_face.evaluate(orl, protocol=f"open-set:5:{people}", repeats=30)
    assert result.to_mapping()["strangers_named"] <= most_named
    assert result.to_mapping()["found"] >= least_found


@pytest.mark.parametrize("people", [5, 20, 60])
@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_false_accepts_stay_under_twice_the_setting_as_the_gallery_grows(people, rate, tmp_path):
    gallery = write_people(tmp_path, crowd(120, 4))
    (result,) = kfda_face.evaluate(
        gallery, protocol=f"open-set:3:{people}", repeats=3, false_accept=rate
    )
    assert result.to_mapping()["strangers_named"] <= 2 * rate
    assert result.to_mapping()["found"] > 0.9


def test_closed_set_drops_the_threshold_and_nothing_else(kfda, model, probes):
    guarded, closed = (
        kfda.json("identify", probes / "p9", *flag) for flag in ([], ["--closed-set"])
    )
    assert [(r["status"], r["name"]) for r in guarded] == [("unknown", None)] * 2
    assert closed == [
        r
        | {
            "status": "known",
            "reason": None,
            "named_by": "model",
            "name": r["candidates"][0]["name"],
        }
        for r in guarded
    ]


@pytest.mark.parametrize(("first_of_b", "offered"), [(0, False), (4, True)])
def test_crops_of_one_photo_are_never_offered_as_one_person(first_of_b, offered):
    for n in range(4):
        save_face(Path(f"people/a/IMG_{n}-0000000a.jpg"), 0, n)
        save_face(Path(f"people/b/IMG_{first_of_b + n}-0000000b.jpg"), 0, 4 + n)
        for person in range(1, 6):
            save_face(Path(f"people/p{person}/{n}.png"), person, n)
    notes = kfda_face.train("people", None).notes
    assert any("look like one person" in note for note in notes) == offered
