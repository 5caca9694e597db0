import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import kfda_face
from tests.generated import crowd, write_people

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
WEIGHTS = ROOT / "datasets" / "weights"
os.environ |= {"KFDA_WEIGHTS": str(WEIGHTS), "KFDA_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}
# The commands that tests start must also fail on a deprecated call of ours.
os.environ["PYTHONWARNINGS"] = "error::DeprecationWarning"
KFDA = str(Path(sys.executable).with_name("kfda"))


def needs(present, what):
    """Skip without something optional, except in CI, which must have everything."""
    if not present:
        (pytest.fail if os.environ.get("KFDA_FULL_TESTS") else pytest.skip)(f"needs {what}")


class Command:
    """Runs the installed command, and checks its exit status and that it shows no traceback."""

    def __call__(self, *arguments, status=0, env=None, **options):
        done = subprocess.run(
            [KFDA, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            timeout=300,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert "Warning" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def kfda():
    return Command()


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    """Eight people with six photos each. Do not change it."""
    return write_people(tmp_path_factory.mktemp("faces"), crowd(8, 6))


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    """Two new photos of each of those people, and of the strangers p8 and p9."""
    return write_people(tmp_path_factory.mktemp("probes"), crowd(10, 2), first_photo=100)


@pytest.fixture(scope="session")
def trained(faces, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.kfda"
    kfda_face.train(faces, path)
    return path


@pytest.fixture
def model(trained, tmp_path):
    """A model of `faces` in the current folder."""
    return Path(shutil.copy(trained, tmp_path))


@pytest.fixture(scope="session")
def orl():
    folder = ROOT / "datasets" / "orl"
    needs(folder.is_dir(), "the ORL faces: make orl")
    return folder


@pytest.fixture(scope="session")
def weights():
    needs((WEIGHTS / "complete").exists(), "pretrained weights: make test")
    return WEIGHTS
