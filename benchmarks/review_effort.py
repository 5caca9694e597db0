"""How many actions it takes to name ten families in `kfda review`, with a truthful user.

The user sits at the real page in Chromium, and knows a face by the set's label. Each click, key or
typed name is one action. They name the groups, answer screenfuls of questions, and stop when the
page has nothing more or the allowance is spent.
"""

import random
import shutil
from collections import Counter
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

import kfda_face
from benchmarks.families import GroupPicture, group_pictures
from benchmarks.review_driver import Review, launch_chromium

FAMILIES, STRANGERS = 10, 200
DRAWS = 3
FREQUENT = 10
"""A frequent member has at least this many faces."""
FACES_PER_ACTION = 4
IDS = "all => all.map(one => +one.dataset.face)"


def make_album(data: Path, album: Path, seed: int) -> dict[Path, GroupPicture]:
    """Write the families' pictures and the strangers' photos, and return the former by path."""
    chance = random.Random(seed)
    families = sorted(path.name for path in (data / "families").iterdir() if path.is_dir())
    pictures = group_pictures(data / "families", album, chance.sample(families, FAMILIES))
    (album / "strangers").mkdir(exist_ok=True)
    for photo in chance.sample(sorted((data / "lfw-strangers").rglob("*.jpg")), STRANGERS):
        shutil.copy2(photo, album / "strangers")
    return {picture.path: picture for picture in pictures}


def truth_of(review: Review, pictures: dict[Path, GroupPicture]) -> dict[int, str | None]:
    """Return each face's label by its id; None for a stranger."""
    truth = {}
    for found in review.api("photos")["photos"]:
        photo = review.api(f"photos/{found['id']}")
        picture = pictures.get(Path(photo["folder"], photo["file"]))
        for face in photo["faces"]:
            truth[face["id"]] = picture and picture.person_at(face["box"])
    return truth


class User:
    """Answers truthfully, and counts their actions."""

    def __init__(
        self, page: Page, review: Review, truth: dict[int, str | None], allowance: int
    ) -> None:
        self.page = page
        self.review = review
        self.truth = truth
        self.allowance = allowance
        self.actions: Counter[str] = Counter()

    def answer_group(self) -> bool:
        """Name or ignore the group on show, with any offered group that is the same person."""
        faces = self._faces_in(self.page.locator(".work .keeping"))
        if not faces:
            return False
        person = Counter(self.truth[face] for face in faces).most_common(1)[0][0]
        self._toggle([face for face in faces if self.truth[face] != person])
        if person is None:
            self._save("groups", "Delete")
            return True
        for offer in self.page.locator(".likely-group").all():
            offered = self._faces_in(offer)
            if all(self.truth[face] == person for face in offered):
                offer.get_by_role("button", name="Include").click()
                self.actions["groups"] += 1
        self.page.get_by_role("combobox").fill(person)
        self._save("groups", "Enter")
        return True

    def answer_questions(self) -> bool:
        """Answer a screenful, in the way that takes the fewest actions."""
        faces = self._faces_in(self.page.locator(".question"))
        if not faces:
            return False
        person = self.page.locator("h1 bdi").inner_text()
        others = {face for face in faces if self.truth[face] != person}
        unticked = set(self.page.locator(".tile[aria-selected=false]").evaluate_all(IDS))
        is_none = len(others) == len(faces)
        clicks = [] if is_none else list(others ^ unticked)
        if self.actions.total() + len(clicks) >= self.allowance:
            return False
        self._toggle(clicks)
        self._save("questions", "n" if is_none else "y")
        return True

    def go_to(self, screen: str) -> None:
        """Click a tab."""
        self.page.get_by_role("navigation").get_by_role("link", name=screen).click()
        self.actions["tabs"] += 1
        self._wait()

    def _faces_in(self, part: Locator) -> list[int]:
        seen = None
        while (count := part.locator("[data-face]").count()) != seen and count:
            seen = count
            if count % 48 == 0:  # A long grid is built as it is scrolled.
                part.locator("[data-face]").last.scroll_into_view_if_needed()
                self.page.wait_for_timeout(300)
        return part.locator("[data-face]").evaluate_all(IDS)

    def _toggle(self, faces: list[int]) -> None:
        for face in faces:
            self.page.locator(f"[data-face='{face}']").click()
            self.actions["faces clicked"] += 1

    def _save(self, kind: str, key: str) -> None:
        with self.page.expect_response("**/api/answers"):
            self.page.keyboard.press(key)
        self.actions[kind] += 1
        self._wait()

    def _wait(self) -> None:
        """Take as long to look at a screen as the model takes to learn."""
        self.review.settle()
        self.page.wait_for_timeout(200)
        self.page.wait_for_selector("main[aria-busy=false]")


def score(model: Path, index: Path, album: Path, pictures: dict[Path, GroupPicture]) -> str:
    """Say what `identify` now makes of the album. A face that was not detected counts as missed."""
    counts = Counter(person for picture in pictures.values() for person in picture.people)
    frequent = {person for person, count in counts.items() if count >= FREQUENT}
    found = set()
    named = wrong = 0
    for match in kfda_face.identify(album, model, index=index):
        if match.name is None:
            continue
        picture = pictures.get(Path(match.file))
        person = picture and picture.person_at(match.box)
        named += 1
        wrong += match.name != person
        if match.name == person and person in frequent:
            found.add((match.file, match.box.left * len(picture.people) // match.width))
    share = len(found) / sum(counts[person] for person in frequent)
    return f"frequent members: {share:.1%} named; wrong: {wrong} of {named}, {wrong / named:.1%}"


def play(data: Path, scratch: Path, seed: int) -> None:
    """Play the user on one draw of families, and print the result after each stage."""
    album = scratch / f"album-{seed}"
    model, index = album.with_suffix(".kfda"), album.with_suffix(".index")
    pictures = make_album(data, album, seed)
    family_faces = sum(len(picture.people) for picture in pictures.values())
    allowance = family_faces // FACES_PER_ACTION
    print(f"{family_faces} faces of families, so at most {allowance} actions")
    model.unlink(missing_ok=True)

    with Review(album, "--model", model, "--index", index) as review, sync_playwright() as driver:
        review.settle()
        page = launch_chromium(driver).new_page(viewport={"width": 1440, "height": 900})
        user = User(page, review, truth_of(review, pictures), allowance)
        page.goto(review.address)
        page.wait_for_selector(".tile")
        stages = {"New faces": user.answer_group, "Questions": user.answer_questions}
        for screen, answer in stages.items():
            if user.actions:
                user.go_to(screen)
            while user.actions.total() < allowance and answer():
                pass
            total = user.actions.total()
            print(f"After {screen}: {total} actions, one for {family_faces / total:.1f} faces")
            print(f"  {dict(user.actions)}\n  {score(model, index, album, pictures)}", flush=True)


def main(data: Path, scratch: Path) -> None:
    """Play several draws."""
    for seed in range(DRAWS):
        play(data, scratch, seed)
