import shutil
import signal
from pathlib import Path

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect, sync_playwright

from benchmarks.review_driver import Review, launch_chromium
from tests.album.scenes import PEOPLE, STRANGER, scene
from tests.conftest import needs

expect.set_options(timeout=30_000)

# Photo n is from the year 2010 + n. alice is in six, bob in four and carol in three.
CAST = {
    1: ["alice", "bob"],
    2: ["alice", "bob"],
    3: ["alice", "carol"],
    4: ["alice", "stranger"],
    5: ["alice"],
    6: ["alice"],
    7: ["bob", "carol"],
    8: ["bob", "carol"],
}


def save_photo(orl, path, number, people):
    subjects = PEOPLE | {"stranger": STRANGER}
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
        f"{2010 + number}:07:14 12:00:00"
    )
    image = scene(orl, *(f"{subjects[person]}/{number}" for person in people))
    image.save(path, quality=92, exif=exif)


@pytest.fixture
def album(orl, weights):
    Path("album").mkdir()
    for number, people in CAST.items():
        save_photo(orl, f"album/{number}.jpg", number, people)
    return Path("album")


@pytest.fixture
def start(album):
    """Starts the command on the album. Each run must end with nothing to complain of."""
    runs = []

    def start(*arguments, **options):
        runs.append(Review(album, *arguments, "--jobs", 1, **options))
        runs[-1].settle()
        return runs[-1]

    yield start
    for run, messages in [(run, run.stop()) for run in runs]:
        assert "Traceback" not in messages, messages
        # After a kill, Python says that it has cleaned up the fitting process's semaphores.
        assert "Warning" not in messages or run.process.returncode == -signal.SIGKILL, messages


@pytest.fixture(scope="module")
def browser():
    needs(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser):
    """Opens a tab. No script may fail in it, and it may load nothing from elsewhere."""
    context = browser.new_context(viewport={"width": 1200, "height": 800}, locale="en-GB")
    faults = []

    def visit(review, screen=""):
        page = context.new_page()
        page.on("pageerror", lambda error: "Failure" in error.stack or faults.append(error.stack))
        page.on("request", lambda sent: review.address in sent.url or faults.append(sent.url))
        page.goto(review.address + screen)
        return page

    yield visit
    context.close()
    assert faults == []


def face_id(review, file, position=0):
    """Return the id of a face, counted from the left."""
    photo = next(one for one in review.api("photos")["photos"] if one["file"] == file)
    return review.api(f"photos/{photo['id']}")["faces"][position]["id"]


def name_faces(review, name, *places):
    """Name faces, each given as (file, position), and wait until the model has learned."""
    faces = [face_id(review, *place) for place in places]
    review.api("answers", {"answers": [{"kind": "is", "name": name, "faces": faces}]})
    review.settle()


def name_everybody(review, people=("alice", "bob", "carol")):
    answers = [
        {
            "kind": "is",
            "name": person,
            "faces": [
                face_id(review, f"{number}.jpg", cast.index(person))
                for number, cast in CAST.items()
                if person in cast
            ],
        }
        for person in people
    ]
    review.api("answers", {"answers": answers})
    review.settle()


def names_in(kfda, file):
    """Return what `kfda identify` says of a photo: each face's name, and who gave it."""
    return [(one["name"], one["named_by"]) for one in kfda.json("identify", file)]
