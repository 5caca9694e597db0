"""What happens around an open page: restarts, other tabs, commands, and files that go."""

import signal
from pathlib import Path

from playwright.sync_api import expect

from tests.review.conftest import name_everybody, names_in
from tests.review.test_screens import tiles, type_name


def test_answers_outlast_a_kill_and_can_be_taken_back_after_it(start, visit, kfda):
    first = start()
    page = visit(first)
    type_name(page, "alice")
    expect(page.get_by_text("6 faces named alice")).to_be_visible()
    expect(tiles(page)).to_have_count(4)
    first.stop(signal.SIGKILL)
    type_name(page, "bob")
    expect(page.get_by_text("Not saved. kfda review has stopped.")).to_be_visible()
    expect(page.get_by_role("combobox")).to_have_value("bob")

    Path("album/5.jpg").rename("album/moved.jpg")
    page = visit(start(), "#person?name=alice")
    expect(page.get_by_text("6 faces · 6 confirmed by you")).to_be_visible()
    page.get_by_role("option", name="Face in moved.jpg").click()
    page.keyboard.press("t")
    expect(page.get_by_text("5 confirmed by you")).to_be_visible()
    assert names_in(kfda, "album/moved.jpg")[0][1] != "user"
    page.keyboard.press("Control+z")
    expect(page.get_by_text("6 confirmed by you")).to_be_visible()
    assert names_in(kfda, "album/moved.jpg")[0] == ("alice", "user")


def test_two_tabs_and_the_commands_agree(start, visit, kfda):
    review = start()
    one, other = visit(review), visit(review)
    expect(tiles(other)).to_have_count(6)
    type_name(one, "alice")
    expect(tiles(other)).to_have_count(4)
    other.keyboard.press("Control+z")
    expect(other.get_by_text("nothing to undo in this tab")).to_be_visible()
    type_name(other, "bob")
    expect(tiles(one)).to_have_count(3)

    one.get_by_role("navigation").get_by_role("link", name="People").click()
    kfda("rename", "alice", "Alicia")
    kfda("reject", "album/1.jpg", "--face", 2, "--name", "bob")
    expect(one.get_by_role("link", name="Alicia 6 faces")).to_be_visible()
    expect(one.get_by_role("link", name="bob 3 faces")).to_be_visible()


def test_a_photo_that_has_gone_says_so_and_leaves_at_the_next_start(start, visit):
    review = start()
    name_everybody(review)
    Path("album/6.jpg").unlink()
    page = visit(review, "#person?name=alice")
    tile = page.get_by_role("option", name="Face in 6.jpg")
    expect(tile.locator(".missing")).to_be_visible()
    tile.press("p")
    expect(page.get_by_text("This file cannot be shown")).to_be_visible()
    review.stop()

    Path("album/broken.jpg").write_text("Not a photo.")
    page = visit(start(), "#photos")
    expect(page.locator(".photo")).to_have_count(7)
    page.get_by_role("button", name="1 file could not be read").click()
    expect(page.get_by_role("dialog")).to_contain_text("broken.jpg")


def test_an_answer_that_cannot_be_saved_says_so_and_can_be_given_again(start, visit):
    review = start()
    name_everybody(review, ["alice"])
    page = visit(review)
    expect(tiles(page)).to_have_count(4)
    Path("model.kfda").chmod(0o400)
    type_name(page, "bob")
    expect(page.get_by_role("alert").filter(has_text="Not saved")).to_contain_text("read-only")
    expect(tiles(page)).to_have_count(4)
    Path("model.kfda").chmod(0o600)
    page.keyboard.press("Enter")
    expect(page.get_by_text("4 faces named bob")).to_be_visible()
