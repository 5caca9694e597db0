"""The manual's examples run, and its links and settings are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import kfda_face
from kfda_face.settings.auto import load_settings
from tests.conftest import KFDA, ROOT
from tests.generated import save_face, write_people

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PEOPLE = {"alice": 4, "bob": 4, "carol": 4}


def examples(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))


@pytest.mark.parametrize(
    ("page", "language"),
    [
        (p.name, language)
        for p in PAGES[1:]
        for language in ("sh", "python")
        if examples(p, language)
    ],
)
def test_examples_run(page, language, tmp_path):
    write_people(tmp_path / "faces", PEOPLE)
    Path("faces/alice/1.png").rename("faces/alice/1.jpg")
    for folder in ("new", "album"):
        write_people(tmp_path / folder, PEOPLE, first_photo=20)
    save_face(tmp_path / "photo.jpg", 0, 30)
    kfda_face.train("faces")
    runner = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
    path = f"{Path(KFDA).parent}{os.pathsep}{os.environ['PATH']}"
    script = examples(ROOT / "docs" / page, language)
    subprocess.run([*runner, script], check=True, env=os.environ | {"PATH": path})


def test_the_settings_page_gives_every_default():
    page = ROOT / "docs/settings.md"
    rows = re.findall(r"^\| `(\w+)`(?: \*)? \| `(.+?)` \|", page.read_text(), re.MULTILINE)
    assert [name for name, _ in rows] == list(load_settings("gabor").to_mapping())
    Path("defaults.toml").write_text("\n".join(map(" = ".join, rows)))
    assert load_settings("defaults.toml") == load_settings("gabor")
    Path("example.toml").write_text(examples(page, "toml"))
    assert load_settings("example.toml").degree == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
