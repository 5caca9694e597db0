"""Videos: times, rotation, damage, and one try at the threshold."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kfda_face
from kfda_face.faces.face import Face, Scan
from kfda_face.faces.thumbnails import picture_at
from kfda_face.gallery.identification import Matcher
from kfda_face.media import formats, videos
from kfda_face.media.frames import frames_of
from kfda_face.media.sources import Source
from tests.album.scenes import contents, film, photo, scene


@pytest.fixture
def story(orl):
    """Alice for two seconds, darkness for three, then Bob with a stranger, and Alice again."""
    alice, dark = scene(orl, "s8/9"), Image.new("RGB", (320, 240))
    return [alice, alice, dark, dark, dark, scene(orl, "s7/9", "s14/1"), alice]


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp4", "libx264", 30),
        ("a.MOV", "libx264", 2),
        ("a.mkv", "libx264", 10),
        ("a.webm", "libvpx", 4),
        ("a.avi", "mjpeg", 10),
        ("b.avi", "mpeg4", 30),
        ("a.MTS", "libx264", 25),
        ("a.mpg", "mpeg2video", 25),
        ("a.wmv", "wmv2", 10),
        ("a.flv", "flv", 10),
    ],
)
def test_records_have_times(family, story, name, codec, rate):
    film(name, story, rate, codec)
    seen = [(int(match.time), match.name) for match in kfda_face.identify(".")]
    assert seen == [
        *[(0, "alice")] * 2,
        *[(1, "alice")] * 2,
        *[(5, "bob"), (5, None)] * 2,
        *[(6, "alice")] * 2,
    ]
    for time, picture in list(frames_of(name))[1::10]:  # Each frame is found again by its time.
        assert picture_at(Source.at(name), time).digest == picture.digest


def test_the_table_gives_spans_and_the_index_keeps_times(kfda, family, story):
    film("a.mp4", story)
    table = kfda("identify", "a.mp4", "--index", "i", "--sort", "by", "--xmp", "--annotate", "n")
    rows = [line.split(None, 5) for line in table.stdout.splitlines()[1:]]
    assert [(row[1], row[5]) for row in rows] == [
        ("alice", "at 0:00-0:01, 0:06"),
        ("bob", "at 0:05"),
        ("-", "at 0:05"),
    ]
    assert kfda.json("identify", "a.mp4", "--index", "i") == kfda.json("identify", "a.mp4")
    assert sorted(contents("by")) == ["alice/a.mp4", "bob/a.mp4"]
    kfda("verify", "bob", "a.mp4")


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_rotation_and_mirroring_are_honoured(orl, family, rotation, mirrored):
    (upright,) = kfda_face.identify(scene(orl, "s8/9"))
    film("a.mp4", [scene(orl, "s8/9")], rotation=rotation, mirrored=mirrored)
    match = kfda_face.identify("a.mp4")[0]
    assert (match.name, match.width, match.height) == ("alice", 320, 240)
    assert match.box == pytest.approx(upright.box, abs=6)


@pytest.mark.parametrize(
    ("name", "options", "some"),
    [("a.mp4", {}, False), ("a.mp4", {"movflags": "faststart"}, True), ("a.mkv", {}, True)],
)
def test_a_cut_video_gives_what_it_has_and_an_error(kfda, family, story, name, options, some):
    os.truncate(name := film(name, story, **options), name.stat().st_size * 6 // 10)
    for _ in range(2):
        *faces, last = kfda.json("identify", name, "--index", "i", status=1)
        assert "cut" in last["error"]
        assert ("alice" in [face["name"] for face in faces]) == some


def test_a_huge_frame_is_reduced_and_keeps_its_own_pixels_in_the_record(orl, family, monkeypatch):
    film("a.mp4", [scene(orl, "s8/9").resize((640, 480))], rate=2)
    whole = kfda_face.identify("a.mp4")[0]
    monkeypatch.setattr(videos, "FRAME_DETAIL", 320)
    assert next(frames_of("a.mp4"))[1].colour.size == (320, 240)
    reduced = kfda_face.identify("a.mp4")[0]
    assert (reduced.name, reduced.width, reduced.height) == ("alice", 640, 480)
    assert reduced.box == pytest.approx(whole.box, abs=12)


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png"])
def test_an_animation_that_starts_black_is_a_video(orl, family, name):
    black = Image.new("RGB", (320, 240))
    later = [scene(orl, "s8/9"), scene(orl, "s7/9")]
    black.save(name, save_all=True, append_images=later, duration=[100, 900, 500])
    for photos in (".", Path(name).read_bytes()):
        matches = kfda_face.identify(photos, index="album.index")
        assert [(match.time, match.name) for match in matches] == [(0.1, "alice"), (1, "bob")]


def test_every_page_of_a_tiff_is_read_but_no_preview(orl, family):
    pages = [scene(orl, "s8/9"), scene(orl, "s14/1", "s14/2", "s7/9")]
    Image.new("L", (320, 240), 255).save("a.tif", save_all=True, append_images=pages)
    named = [match for match in kfda_face.identify("a.tif") if match.name]
    assert [(match.time, match.name) for match in named] == [(1, "alice"), (2, "bob")]
    assert named[1].box.left > 320
    preview = pages[0].copy()
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    pages[0].save("b.tif", save_all=True, append_images=[preview])
    assert [(match.time, match.name) for match in kfda_face.identify("b.tif")] == [(None, "alice")]


def test_a_playlist_in_disguise_opens_nothing(family, story):
    film("real.mp4", story)
    Path("list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    Path("empty.mp4").touch()
    matches = kfda_face.identify(["list.mp4", "empty.mp4", "gone.mp4"])
    assert [match.status for match in matches] == ["error"] * 3


def test_one_lucky_frame_names_nobody(family):
    model, random = kfda_face.load(family), np.random.default_rng(0)
    alice, stranger = model.vectors[0], random.normal(0, 128**-0.5, 128)
    frames = [stranger + random.normal(0, 0.02, 128) for _ in range(50)] + [stranger + 1.1 * alice]
    faces = [Face(np.float32(v / np.linalg.norm(v)), time=n / 2) for n, v in enumerate(frames)]
    still, video = Matcher(model)([Scan("", (Face(faces[-1].vector),)), Scan("", tuple(faces))])
    assert still[0].name == "alice"
    assert {match.name for match in video} == {None}


def test_group_counts_each_person_in_a_video_once(orl, weights, story):
    film("a.mp4", story)
    photo(orl, "b.jpg", "s7/1")
    grouping = kfda_face.group(".", output="people")
    assert len(grouping.faces) == 4
    assert [sorted(face.file for face in one.faces) for one in grouping.groups] == [
        ["./a.mp4", "./b.jpg"]
    ]
    assert all(kfda_face.compare(cut, "b.jpg") for cut in Path("people").glob("*/*.jpg"))
    assert len(contents("people")) == 2


def test_without_the_extra_videos_are_counted(orl, family, monkeypatch):
    monkeypatch.setattr(formats, "has_extra", lambda extra: False)
    photo(orl, "album/a.jpg", "s8/9")
    for name in ("b.mp4", "c.MOV"):
        Path("album", name).touch()
    with pytest.warns(UserWarning, match=r'2 videos.*uv tool install --python 3.14 "\.\[video\]"'):
        assert [match.name for match in kfda_face.identify("album")] == ["alice"]
    assert "[video]" in kfda_face.identify("album/b.mp4")[0].error
