"""The command and its guards, without a browser."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from PIL import Image

import kfda_face
from benchmarks.review_driver import Review
from tests.conftest import needs
from tests.review.conftest import name_everybody, names_in


def ask(review, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(review.address).netloc, timeout=60)
    if body is not None:
        headers["Content-Type"] = "application/json"
    method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
    connection.request(method, path, data, headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def test_only_its_own_page_is_answered(start):
    review = start()
    address = urlsplit(review.address)
    key = address.path
    listening = psutil.Process(review.process.pid).net_connections()
    assert {one.laddr.ip for one in listening} == {"127.0.0.1"}

    answer = {"answers": [{"kind": "is", "name": "x", "faces": [0]}]}
    for path in ("", "static/main.js", "api/status", "faces/0.jpg", "photos/0.jpg"):
        response = ask(review, key + path)
        assert (response.status, response.getheader("Cache-Control")) == (200, "no-store")
        assert ask(review, f"/{path}").status == 403
        assert ask(review, f"{key[:-2]}/{path}").status == 403
        assert ask(review, key + path, Host=f"other.invalid:{address.port}").status == 403
    for origin in ("null", "http://other.invalid", f"http://127.0.0.1:{address.port + 1}"):
        assert ask(review, key + "api/answers", answer, Origin=origin).status == 403
    for path in ("faces/999.jpg", "photos/999.jpg", "photos/album/1.jpg", "static/../guards.py"):
        assert ask(review, key + path).status == 404

    for path, body in [
        ("answers", []),
        ("answers", {"answers": []}),
        ("answers", {"answers": [{"kind": "is", "name": " ", "faces": [0]}]}),
        ("answers", {"answers": [{"kind": "is", "name": "x", "faces": [0, -1]}]}),
        ("answers", {"answers": [{"kind": "maybe", "name": "x", "faces": [0]}]}),
        ("boxes", {"photo": 0, "box": [900, 900, 50, 50], "name": "x"}),
        ("rename", {"name": "nobody", "to": "x"}),
        ("undo", {"change": 3}),
        ("photos?since=July", None),
    ]:
        response = ask(review, f"{key}api/{path}", body)
        assert 400 <= response.status < 500, (path, body)
        assert json.loads(response.body)["error"]
    assert not Path("model.kfda").exists()


def test_the_browser_gets_an_address_that_works_once(start):
    script = Path("browser").absolute()
    script.write_text('#!/bin/sh\necho "$1" > draft && mv draft opened\n')
    script.chmod(0o700)
    review = start(browser=True, env=os.environ | {"BROWSER": str(script)})
    while not Path("opened").exists():
        time.sleep(0.05)
    path = urlsplit(Path("opened").read_text().strip()).path
    assert path not in review.address
    assert ask(review, path).getheader("Location") == urlsplit(review.address).path
    assert ask(review, path).status == 403


def test_ctrl_c_leaves_a_fitted_model_a_private_index_and_nothing_else(start, album):
    before = {path: path.read_bytes() for path in album.iterdir()}
    review = start()
    name_everybody(review, ["alice", "bob"])
    review.api("answers", {"answers": [{"kind": "ignore", "faces": [0]}]})
    children = psutil.Process(review.process.pid).children()
    messages = review.stop()
    assert review.process.returncode == 0
    assert "model.kfda.index" in messages
    assert psutil.wait_procs(children, timeout=30)[1] == []
    model = kfda_face.load("model.kfda")
    assert (model.people, model.pending) == (["alice", "bob"], 0)
    assert {path: path.read_bytes() for path in album.iterdir()} == before
    assert Path("model.kfda.index").stat().st_mode & 0o077 == 0


def test_a_trained_model_of_crops_is_taken_as_it_is(kfda, model, probes):
    with Review(probes, "--jobs", 1) as review:
        assert review.settle()["problem"] is None
        shown = {(one["file"], *one["names"]) for one in review.api("photos")["photos"]}
        assert ask(review, urlsplit(review.address).path + "faces/0.jpg").status == 200
    records = kfda.json("identify", probes)
    assert shown == {(Path(one["file"]).name, *filter(None, [one["name"]])) for one in records}


def test_a_folder_is_listed_once_however_it_is_spelled_and_copies_are_no_group(start, album):
    with Image.open(album / "4.jpg") as photo:
        photo.save(album / "copy.jpg", quality=70)
    counts = start("./album/.").settle()["counts"]
    assert (counts["photos"], counts["groups"]) == (9, 3)


def test_a_person_from_tags_is_renamed_by_answers(start, kfda):
    regions = "{AppliedToDimensions={W=320,H=240,Unit=pixel},RegionList=[%s]}"
    region = "{Area={X=0.24,Y=0.39,W=0.24,H=0.4,Unit=normalized},Name=Tagged,Type=Face}"
    needs(shutil.which("exiftool"), "ExifTool")
    tag = f"-XMP-mwg-rs:RegionInfo={regions % region}"
    subprocess.run(["exiftool", "-q", "-overwrite_original", tag, "album/5.jpg"], check=True)
    review = start()
    refusal = ask(review, urlsplit(review.address).path + "api/forget", {"name": "Tagged"})
    assert b"only in the photos' own tags" in refusal.body
    review.api("rename", {"name": "Tagged", "to": "alice"})
    review.settle()
    assert [person["name"] for person in review.api("people")] == ["alice"]
    assert names_in(kfda, "album/5.jpg") == [("alice", "user")]


def test_what_cannot_work_is_refused_before_the_page_opens(kfda, album):
    def refusal(*arguments, status=1):
        return kfda("review", *arguments, "--no-browser", status=status).stderr

    assert "There is no folder nowhere" in refusal("nowhere")
    assert "Create it" in refusal(album, "--model", "nowhere/model.kfda")
    assert "is not an index" in refusal(album, "--index", "album/1.jpg")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in refusal(album, "--port", taken.getsockname()[1], status=2)


def test_help_loads_no_web_library():
    code = (
        "import sys; from kfda_face.cli.main import kfda; kfda(['--help'], standalone_mode=False);"
        "assert 'kfda_face.cli.review' in sys.modules;"
        "assert {'flask', 'waitress', 'werkzeug'}.isdisjoint(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
