"""Each screen, in a real browser against the real command."""

from pathlib import Path

import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

from tests.album.scenes import PEOPLE, film, scene
from tests.review.conftest import name_everybody, name_faces, names_in

ODD_NAME = '<img src=x onerror="alert(1)"> & Zoë/#?'


@pytest.fixture
def doubtful(album, orl):
    """Blurred photos of alice, about which the model cannot be sure."""
    for number in range(7, 11):
        image = scene(orl, f"{PEOPLE['alice']}/{number}").filter(ImageFilter.GaussianBlur(3))
        image.save(album / f"blurred-{number}.jpg")


def tiles(page, grid="Faces in this group"):
    return page.get_by_role("listbox", name=grid).get_by_role("option")


def type_name(page, name):
    expect(page.get_by_role("combobox").last).to_be_focused()
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def test_groups_are_named_skipped_and_ignored_by_keyboard(start, visit, kfda):
    page = visit(start())
    expect(tiles(page)).to_have_count(6)
    page.keyboard.press("ArrowRight")
    expect(tiles(page)).to_have_count(4)
    page.keyboard.press("ArrowLeft")
    expect(tiles(page)).to_have_count(6)
    type_name(page, ODD_NAME)
    expect(page.get_by_text(f"6 faces named {ODD_NAME}")).to_be_visible()

    expect(tiles(page)).to_have_count(4)
    type_name(page, "oops")
    expect(tiles(page)).to_have_count(3)
    page.keyboard.press("Control+z")
    expect(tiles(page)).to_have_count(4)
    type_name(page, "bob")
    expect(tiles(page)).to_have_count(3)
    page.keyboard.press("Delete")
    expect(page.get_by_text("No groups are left to name")).to_be_visible()
    assert names_in(kfda, "album/1.jpg") == [(ODD_NAME, "user"), ("bob", "user")]
    assert kfda.json("identify", "album/3.jpg")[1]["reason"] == "ignored"

    page.get_by_role("link", name="1 face in no group").click()
    tiles(page, "Faces in no group").click()
    page.keyboard.press("e")
    page.keyboard.type("zoe")
    page.keyboard.press("Tab")
    expect(page.get_by_role("combobox")).to_have_value(ODD_NAME)
    page.keyboard.press("Enter")
    # Nobody is in a photo twice, so the face beside it loses the name.
    expect(page.get_by_text(f"1 face named {ODD_NAME}, 1 face not {ODD_NAME}")).to_be_visible()
    page.get_by_role("navigation").get_by_role("link", name="People").click()
    page.get_by_role("link", name=f"{ODD_NAME} 6 faces").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(ODD_NAME)


def test_an_unticked_face_is_not_that_person(start, visit, kfda):
    page = visit(start())
    page.get_by_role("option", name="Face in 5.jpg").click()
    page.get_by_role("combobox").fill("alice")
    page.keyboard.press("Enter")
    expect(page.get_by_text("5 faces named alice, 1 face not alice")).to_be_visible()
    assert names_in(kfda, "album/5.jpg") == [(None, None)]


def test_questions_are_answered_by_the_screenful_and_singly(doubtful, start, visit, kfda):
    review = start()
    name_faces(review, "alice", ("1.jpg", 0))
    page = visit(review, "#questions")
    expect(page.get_by_role("heading", level=1)).to_have_text("Which of these are alice?")
    expect(page.get_by_label("Known faces of alice").get_by_role("img")).to_have_count(1)
    faces = tiles(page, "Faces that may be alice")
    files = [face.get_attribute("aria-label").split()[2].strip(",") for face in faces.all()]
    ids = [int(face.get_attribute("data-face")) for face in faces.all()]
    for place, face in enumerate(faces.all()):
        if (face.get_attribute("aria-selected") == "true") != (place == 0):
            face.click()
    page.keyboard.press("y")
    expect(page.get_by_text("1 face named alice, ")).to_be_visible()
    first, *others = review.api("faces", {"faces": ids})
    assert (first["name"], first["settled"]) == ("alice", True)
    assert {(one["name"], *one["rejected"]) for one in others} == {(None, "alice")}
    assert ("alice", "user") in names_in(kfda, f"album/{files[0]}")

    page.keyboard.press("Control+z")
    expect(page.get_by_text("Undone")).to_be_visible()
    review.settle()
    page.get_by_role("button", name="One at a time").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Is this alice?")
    asked = page.locator(".asked")
    skipped = asked.get_attribute("data-face")
    page.keyboard.press("s")
    expect(asked).not_to_have_attribute("data-face", skipped)
    face = asked.get_attribute("data-face")
    page.keyboard.press("p")
    expect(page.locator(".box.selected")).to_be_visible()
    page.keyboard.press("p")
    page.keyboard.press("e")
    type_name(page, "dora")
    expect(page.get_by_text("1 face named dora")).to_be_visible()
    assert review.api("faces", {"faces": [int(face)]})[0]["name"] == "dora"


def test_a_person_is_corrected_renamed_merged_and_forgotten(start, visit, kfda):
    review = start()
    name_everybody(review)
    page = visit(review, "#people")
    page.get_by_role("link", name="alice 6 faces").click()
    page.get_by_role("button", name="By date").click()
    faces = tiles(page, "Faces of alice")
    expect(faces).to_have_text([f"14 Jul {year}" for year in range(2016, 2010, -1)])
    faces.nth(0).click()
    faces.nth(1).click(modifiers=["Shift"])
    page.get_by_role("button", name="Move to").click()
    type_name(page, "dora")
    expect(faces).to_have_count(4)
    faces.nth(0).click()
    page.keyboard.press("n")
    expect(faces).to_have_count(3)
    assert names_in(kfda, "album/6.jpg") == [("dora", "user")]

    page.keyboard.press("h")
    page.get_by_role("button", name="Undo: 2 faces named dora").click()
    expect(page.get_by_text("Undone", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    expect(faces).to_have_count(5)

    page.get_by_role("button", name="Rename or merge").click()
    type_name(page, "Alice")
    expect(page.get_by_role("heading", level=1)).to_have_text("Alice")
    page.get_by_role("button", name="Rename or merge").click()
    type_name(page, "carol")
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("carol")
    assert names_in(kfda, "album/1.jpg") == [("carol", "user"), ("bob", "user")]

    page.get_by_role("button", name="Forget…").click()
    page.get_by_role("button", name="Forget", exact=True).click()
    expect(page.locator(".person strong")).to_have_text(["bob"])
    assert b"carol" not in Path("model.kfda").read_bytes()


def test_photos_are_searched_named_and_written_to_sidecars(start, visit, kfda):
    review = start()
    name_everybody(review)
    page = visit(review, "#photos")
    photos = page.locator(".photo")
    expect(photos).to_have_count(8)
    for name, count in (("bob", 4), ("carol", 5)):
        page.get_by_role("combobox").fill(name)
        page.keyboard.press("Enter")
        expect(photos).to_have_count(count)
    page.get_by_role("button", name="Together").click()
    expect(photos).to_have_count(2)
    page.get_by_label("To", exact=True).fill("2017-07-14")
    expect(photos).to_have_count(1)

    photos.click()
    expect(page.get_by_role("heading", name="7.jpg")).to_be_visible()
    page.get_by_role("button", name="Box of carol").click()
    type_name(page, "erin")
    expect(page.get_by_role("button", name="Box of erin")).to_be_visible()

    picture = page.locator(".picture").bounding_box()
    scale = picture["width"] / 320
    page.mouse.move(picture["x"] + 10 * scale, picture["y"] + 120 * scale)
    page.mouse.down()
    page.mouse.move(picture["x"] + 110 * scale, picture["y"] + 220 * scale)
    page.mouse.up()
    type_name(page, "missed")
    expect(page.get_by_role("button", name="Box of missed")).to_be_visible()
    records = kfda.json("identify", "album/7.jpg")
    assert [one["name"] for one in records] == ["bob", "erin", "missed"]
    assert records[2]["box"] == [10, 120, 100, 100]
    page.keyboard.press("Control+z")
    expect(page.locator("button.box")).to_have_count(2)
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Write sidecars").click()
    page.get_by_role("dialog").get_by_role("button", name="Write sidecars").click()
    expect(page.get_by_text("Wrote 8 sidecars")).to_be_visible()
    assert "erin" in Path("album/7.jpg.xmp").read_text()


def test_other_formats_and_a_video_are_shown_upright_at_the_right_moment(album, orl, start, visit):
    alice, dan = (scene(orl, f"{PEOPLE[name]}/9") for name in ("alice", "dan"))
    film("album/clip.mp4", [dan, dan, alice])
    exif = Image.Exif()
    exif[0x0112] = 6
    scene(orl, f"{PEOPLE['alice']}/10").rotate(90, expand=True).save("album/turned.tif", exif=exif)
    review = start()
    name_faces(review, "alice", ("1.jpg", 0), ("2.jpg", 0), ("5.jpg", 0), ("6.jpg", 0))
    page = visit(review, "#photos?name=alice")
    page.get_by_title("clip.mp4").click()
    expect(page.get_by_text("at 0:02.")).to_be_visible()
    expect(page.locator("button.box")).to_have_text(["alice"])
    page.keyboard.press("ArrowRight")
    image = page.get_by_role("img", name="turned.tif")
    expect(image).to_have_js_property("naturalWidth", 320)
    expect(image).to_have_js_property("naturalHeight", 240)


def test_no_screen_overflows_a_narrow_window_or_has_a_nameless_control(start, visit):
    review = start()
    name_faces(review, "A very long name " * 8, ("1.jpg", 0))
    page = visit(review)
    page.set_viewport_size({"width": 360, "height": 700})
    name = review.api("people")[0]["name"]
    for screen in ("new", "questions", "people", f"person?name={name}", "photos"):
        page.goto(f"{review.address}#{screen}")
        expect(page.locator("main :is(.frame, .empty)").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, screen
        lines = [line.strip(" -:") for line in page.locator("body").aria_snapshot().splitlines()]
        assert {"button", "link", "combobox", "textbox", "option", "img"}.isdisjoint(lines), screen
