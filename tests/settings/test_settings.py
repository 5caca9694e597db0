from pathlib import Path

import pytest
import tomli_w
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kfda_face
from kfda_face.base.errors import SettingError
from kfda_face.gallery import memory
from kfda_face.settings.auto import load_settings
from kfda_face.settings.presets import preset_files


@pytest.mark.parametrize("preset", sorted(preset_files().keys() - {"photos", "dlib"}))
def test_every_preset_trains_saves_and_identifies(preset, faces, probes):
    fresh = kfda_face.train(faces, config=preset).model
    matches = kfda_face.identify(probes, closed_set=True)
    assert [match.name for match in matches[:16]] == [f"p{i // 2}" for i in range(16)]
    assert [m.score for m in matches] == pytest.approx(
        [m.score for m in kfda_face.identify(probes, fresh)]
    )
    assert kfda_face.evaluate(faces, preset, repeats=2)[0].accuracy > 0.85


def test_flags_beat_the_file_which_beats_what_it_extends(kfda, faces):
    Path("my.toml").write_bytes(b'\xef\xbb\xbfextends = "thesis"\r\ndegree = 3\rridge = 1\r\n')
    kfda("train", faces, "--config", "my.toml", "--ridge", "0.5", "--components", "9999")
    found = kfda.json("info")["settings"]
    assert [found[key] for key in ("descriptor", "degree", "ridge")] == ["pixels", 3, 0.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"degre = 3", "Did you mean 'degree'"),
        (b'kernel = "Gausian"', "Did you mean 'gaussian'"),
        (b'classifier = "nearest-neighbor"', "Did you mean 'nearest-neighbour'"),
        (b"coef0 = -1", "positive definite"),
        (b"ridge = nan", "'ridge' cannot be"),
        (b"degree = true", "whole number"),
        (b'descriptor = "dlib"\nmirror = true', "'mirror' has no effect with descriptor = dlib"),
        (b"[kernel]\ndegree = 2", "no sections"),
        (b"kernel = linear", "quotes"),
        ("degree = 2".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_settings_name_the_file_and_the_remedy(kfda, faces, content, message):
    Path("my.toml").write_bytes(content)
    error = kfda("train", faces, "--config", "my.toml", status=2).stderr
    assert "my.toml" in error
    assert message in error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--config", "thesys"], "Did you mean 'thesis'"),
        (["--size", "20x30"], "'size' has no effect"),
        (["--config", "eigenfaces", "--degree", "3"], "no effect with kernel = linear"),
        (["--config", "baseline", "--find-faces", "always"], "no effect"),
        (["--mirror", "perhaps"], "true or false"),
        (["--components", "many"], "'components' cannot be"),
        (["--config", "thesis", "--degree", "20", "--gamma", "1e9"], "overflows"),
    ],
)
def test_bad_flags_are_usage_errors(kfda, faces, flags, message):
    assert message in kfda("train", faces, *flags, status=2).stderr
    assert not Path("model.kfda").exists()


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_an_altered_config_loads_or_is_refused(data):
    text = tomli_w.dumps(load_settings("gabor").to_mapping()).encode()
    start = data.draw(st.integers(0, len(text)))
    insert = data.draw(st.binary(max_size=3) | st.sampled_from([b"[", b'"', b"-", b"e99", b"{}"]))
    Path("my.toml").write_bytes(
        text[:start] + insert + text[start + data.draw(st.integers(0, 9)) :]
    )
    try:
        outcome = load_settings("my.toml").chain(10, 2).kernel.kind
    except SettingError as error:
        outcome = error.remedy
    assert outcome


def test_training_that_cannot_fit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 8 * memory.GIB)
    memory.check_memory(load_settings("gabor"), 100_000, 1000, 7168)
    with pytest.raises(SettingError, match=r"8.0 GiB is free.*--exact-limit"):
        memory.check_memory(load_settings("gabor", exact_limit=10**6), 100_000, 1000, 7168)


def test_every_setting_has_a_flag(kfda, faces):
    kfda(
        "train",
        faces,
        "--descriptor",
        "pixels",
        "--size",
        "20x30",
        "--mirror",
        "false",
        "--method",
        "ckfd",
        "--fusion",
        2,
    )
    found = kfda.json("info")["settings"]
    assert [found[key] for key in ("size", "mirror", "fusion")] == [[20, 30], False, 2]
    shown = kfda("train", "--help").stdout
    assert all(f"--{name.replace('_', '-')} " in shown for name in found)


def test_a_flag_need_act_in_only_one_of_the_configs(kfda, faces):
    configs = ("--config", "thesis", "--config", "eigenfaces")
    assert len(kfda.json("evaluate", faces, *configs, "--degree", 3)) == 2
