"""How quick `kfda review` is with 100,000 indexed faces and 200 people.

The album's files are small stand-ins with two faces each, whose vectors are a made-up person's
direction plus noise. Thumbnails are timed separately, on photos of 12 MP.
"""

import io
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.review_driver import Review, launch_chromium
from kfda_face.album.index.scans import Index
from kfda_face.base.workers import Workers
from kfda_face.faces.scanning import PhotoScanner
from kfda_face.gallery.answers.answer import answer_about
from kfda_face.gallery.changes import refit
from kfda_face.gallery.storage.live import LiveModel
from kfda_face.media.sources import Source, sources_of

PHOTOS = 50_000
NAMED, UNNAMED = 200, 100
ANSWERS_EACH = 25
ANSWERS_TIMED = 60
LARGE_PHOTOS = 24
FACE_IS_SHOWN = "[...document.querySelectorAll('main .frame img')].some(one => one.naturalWidth)"


def pair_of_faces(data: Path, number: int = 1) -> Image.Image:
    """Return a picture of two ORL faces."""
    image = Image.new("RGB", (320, 240), "grey")
    for place in range(2):
        face = Image.open(data / "orl" / f"s{number + place}" / "1.pgm")
        image.paste(face, (30 + 160 * place, 60))
    return image


def make_album(data: Path, album: Path, model: Path, index: Path) -> None:
    """Write the files, their index, and a model of the first `NAMED` people."""
    picture = io.BytesIO()
    pair_of_faces(data).save(picture, "JPEG", quality=40)
    for number in range(PHOTOS):
        path = album / str(number // 200) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(picture.getvalue() + str(number).encode())  # None is a copy.

    live = LiveModel(model)
    scanner = live.current().scanner()
    real = scanner(Source.at(str(album / "0" / "0.jpg")))
    random = np.random.default_rng(0)
    shares = 1 / np.arange(5, 5 + NAMED + UNNAMED)  # A few people are in most photos.
    people = random.choice(len(shares), (PHOTOS, 2), p=shares / shares.sum())
    centres = random.normal(0, 128**-0.5, (len(shares), 128))
    noise = random.uniform(0.035, 0.085, (PHOTOS, 2, 1))
    vectors = centres[people] + random.normal(0, noise, (PHOTOS, 2, 128))
    vectors = np.float32(vectors / np.linalg.norm(vectors, axis=2, keepdims=True))

    class StandIn(PhotoScanner):
        def __call__(self, source):
            theirs = zip(real.faces, vectors[int(Path(source.file).stem)], strict=True)
            faces = tuple(replace(face, vector=vector) for face, vector in theirs)
            return replace(real, file=source.file, faces=faces, fingerprint=random.bytes(64))

    answers = []
    given = np.zeros(len(shares), int)
    with Index(str(index), StandIn(scanner.descriptor)) as opened:
        for _, scan in opened.scans(list(sources_of(album)), Workers(1)):
            for face, person in zip(scan.faces, people[int(Path(scan.file).stem)], strict=True):
                given[person] += 1
                if person < NAMED and given[person] <= ANSWERS_EACH:
                    answers.append(answer_about(scan, face, "is", f"person {person}"))
    live.give(answers)
    refit(model)


class PeakMemory:
    """Watches the resident memory of a process and its children together."""

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self.bytes = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        with suppress(psutil.Error):
            while True:
                family = [self._process, *self._process.children(recursive=True)]
                self.bytes = max(self.bytes, sum(one.memory_info().rss for one in family))
                time.sleep(0.1)


def time_answers(review: Review) -> list[float]:
    """Confirm screenfuls twice a second, so that the model is always being refitted."""
    seconds = []
    for person in review.api("people")[:ANSWERS_TIMED]:
        name = person["name"]
        faces = review.api(f"people/faces?name={name.replace(' ', '+')}")[:24]
        answer = {"kind": "is", "name": name, "faces": [face["id"] for face in faces]}
        started = time.perf_counter()
        review.api("answers", {"answers": [answer]})
        seconds.append(time.perf_counter() - started)
        time.sleep(0.5)
    return seconds


def large_album(data: Path, work: Path) -> None:
    """Print the time to the first face, the time for an answer, and the peak memory."""
    album, index = work / "100k", work / "100k.index"
    made, model = work / "100k-made.kfda", work / "100k.kfda"
    if not made.exists():
        make_album(data, album, made, index)
    shutil.copy(made, model)
    with sync_playwright() as driver:
        page = launch_chromium(driver).new_page()
        started = time.perf_counter()
        with Review(album, "--model", model, "--index", index) as review:
            memory = PeakMemory(review.process.pid)
            page.goto(review.address)
            while not page.evaluate(FACE_IS_SHOWN):
                time.sleep(0.05)
            busy = sum(psutil.Process(review.process.pid).cpu_times()[:2])
            print(f"First face shown: {time.perf_counter() - started:.1f} s; {busy:.1f} s of CPU")
            while review.api("status")["counts"]["photos"] < PHOTOS:
                time.sleep(1)
            print(f"All judged: {time.perf_counter() - started:.0f} s")
            seconds = time_answers(review)
            print(f"Answer saved: median {np.median(seconds):.3f} s, slowest {max(seconds):.3f} s")
            print(f"Peak memory, with the fitting process: {memory.bytes / 2**30:.2f} GiB")


def large_photos(data: Path, work: Path) -> None:
    """Print the time for a face of a 12 MP photo, when it is first shown and afterwards."""
    album = work / "12mp"
    if not album.exists():
        album.mkdir()
        for number in range(1, LARGE_PHOTOS + 1):
            photo = pair_of_faces(data, number).resize((4000, 3000))
            grain = Image.effect_noise(photo.size, 30).convert("RGB")
            Image.blend(photo, grain, 0.1).save(album / f"{number}.jpg", quality=92)
    with Review(album, "--model", work / "12mp.kfda") as review:
        review.settle()
        count = review.api("status")["counts"]["faces"]
        for showing in ("first", "again"):
            started = time.perf_counter()
            for face in range(count):
                urlopen(f"{review.address}faces/{face}.jpg").read()
            each = (time.perf_counter() - started) / count
            print(f"A face of a 12 MP photo, {showing}: {1000 * each:.1f} ms")


def main(data: Path, scratch: Path) -> None:
    """Run both measurements."""
    large_album(data, scratch)
    large_photos(data, scratch)
