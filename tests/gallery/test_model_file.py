import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import kfda_face
from kfda_face.base.errors import ModelError
from kfda_face.gallery.storage.model_file import _checksum
from tests.generated import save_face

VERSION_1 = Path(__file__).parent.parent / "data" / "format-1.safetensors"
"""Written by `kfda train` from `write_people(folder, crowd(3, 2))`. Never remake it."""


def rewrite(path, manifest=None, **changes):
    """Change a model as another program could, with a right checksum."""
    arrays = load_file(path) | changes
    text = json.dumps(json.loads(arrays["manifest"].tobytes()) | (manifest or {}))
    arrays["manifest"] = np.frombuffer(text.encode(), np.uint8)
    del arrays["checksum"]
    save_file(arrays | {"checksum": np.frombuffer(_checksum(arrays), np.uint8)}, path)


def test_format_version_1_opens_whole(tmp_path):
    Path("model.kfda").write_bytes(VERSION_1.read_bytes())
    assert kfda_face.load("model.kfda").photo_counts == {"p0": 2, "p1": 2, "p2": 2}
    probe = save_face(tmp_path / "probe.png", 1, 9, change=0)
    (match,) = kfda_face.identify(probe)
    assert (match.name, match.score) == ("p1", pytest.approx(0.9893, abs=0.002))
    kfda_face.forget("p0")
    assert kfda_face.identify(probe)[0].name == "p1"


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_cut_or_altered_model_is_refused_or_unchanged(data):
    content = bytearray(VERSION_1.read_bytes())
    place = data.draw(st.integers(0, 900) | st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    Path("altered.kfda").write_bytes(content)
    try:
        loaded = kfda_face.load("altered.kfda")
    except ModelError as error:
        assert "altered.kfda" in str(error)  # noqa: PT017
    else:
        original = kfda_face.load(VERSION_1)
        scores = (model.recogniser.score(original.vectors) for model in (loaded, original))
        assert np.array_equal(*scores)


def test_a_newer_model_asks_for_an_upgrade(kfda, model):
    rewrite(model, {"format_version": 4})
    assert "Upgrade" in kfda("info", status=1).stderr


@pytest.mark.parametrize(
    "change",
    [
        {"weights": np.zeros((3, 3))},
        {"basis": np.full(48, 99)},
        {"manifest_values": {"photos": []}},
        {"manifest_values": {"settings": {"degree": 2}}},
        {"manifest_values": {"descriptor_id": "gabor-2"}},
        {"manifest_values": {"estimates": 3}},
        {"manifest_values": {"crop_size": [0, 0]}},
    ],
)
def test_an_inconsistent_model_is_refused(model, change):
    arrays = {name: value for name, value in change.items() if name != "manifest_values"}
    rewrite(model, change.get("manifest_values"), **arrays)
    with pytest.raises(ModelError, match="altered"):
        kfda_face.load(model)


def test_a_pickle_is_not_run(kfda):
    class Trap:
        def __reduce__(self):
            return open, ("ran", "w")

    Path("model.kfda").write_bytes(pickle.dumps(Trap()))
    assert "not a kfda model" in kfda("info", status=1).stderr
    assert not Path("ran").exists()


def test_a_large_model_keeps_its_weights_in_16_bits(faces, probes, monkeypatch):
    def scores(model):
        return [
            c.score for match in kfda_face.identify(probes, model, top=8) for c in match.candidates
        ]

    exact = scores(kfda_face.train(faces, None).model)
    for name in ("recogniser.LARGE", "recogniser.KEPT_WIDE", "subspace.COMPACT_FROM"):
        monkeypatch.setattr(f"kfda_face.core.{name}", 0)
    fresh = kfda_face.train(faces).model
    assert load_file("model.kfda")["weights"].dtype == np.int16
    assert scores("model.kfda") == pytest.approx(scores(fresh), abs=1e-5)
    assert scores(fresh) == pytest.approx(exact, abs=1e-3)
