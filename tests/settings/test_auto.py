"""`auto` means the same to every command."""

from pathlib import Path

import pytest
import tomli_w

import kfda_face
from kfda_face.base.errors import SettingError
from kfda_face.settings.auto import load_settings
from tests.generated import crowd, write_portraits


@pytest.fixture
def portraits(weights, tmp_path):
    return write_portraits(tmp_path / "faces", crowd(2, 2))


def test_a_config_that_started_a_model_enrols_into_it(kfda, portraits):
    Path("my.toml").write_text("ridge = 0.5")
    kfda("enroll", "p0", portraits / "p0", "--config", "my.toml")
    kfda("enroll", "p1", portraits / "p1", "--config", "my.toml")
    assert kfda_face.load("model.kfda").settings == load_settings("photos", ridge=0.5)
    Path("my.toml").write_text("ridge = 0.6")
    refused = kfda("enroll", "p2", portraits / "p1", "--config", "my.toml", status=2)
    assert "other settings" in refused.stderr


def test_auto_needs_the_weights_of_photos(kfda, weights):
    assert f"are in {weights}" in kfda("weights", "--config", "auto").stdout


@pytest.mark.parametrize(("descriptor", "preset"), [("dlib", "dlib"), ("sface", "photos")])
def test_a_network_brings_its_preset(descriptor, preset):
    assert load_settings(descriptor=descriptor) == load_settings(preset)


def test_compare_obeys_a_configs_rate(kfda, portraits):
    def threshold(*options):
        return kfda.json("compare", *[portraits / "p0/0.png"] * 2, *options)["threshold"]

    Path("lax.toml").write_text("false_accept = 0.2")
    assert threshold("--config", "lax.toml") == threshold("--false-accept", 0.2) < threshold()


def test_a_long_file_is_checked_for_idle_settings_too():
    values = load_settings("thesis").to_mapping() | {"kernel": "linear"}
    Path("tuned.toml").write_text(tomli_w.dumps(values))
    assert load_settings("tuned.toml") == load_settings("thesis", kernel="linear")
    Path("tuned.toml").write_text(tomli_w.dumps(values | {"degree": 5}))
    with pytest.raises(SettingError, match="'degree' has no effect"):
        load_settings("tuned.toml")
