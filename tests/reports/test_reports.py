import csv
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sklearn.decomposition import PCA

import kfda_face
from kfda_face.reports.tables import csv_text, latex
from tests.conftest import needs
from tests.generated import crowd, save_face, write_people

NAMES = ["<script>", "=1+1", "a_b%$x^$", "李雷", "_plain"]
CONFIGS = ("--config", "gabor", "--config", "thesis")


@pytest.fixture(scope="module")
def report(kfda, tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    write_people(root / "faces", dict.fromkeys(NAMES, 5))
    for person, name in enumerate(NAMES):
        save_face(root / "faces" / name / "wrong.png", (person + 1) % 5, 50)
    kfda("evaluate", root / "faces", *CONFIGS, "--repeats", 8, "--seed", 7, "--report", root / "r")
    return root / "r"


def test_names_stay_text_in_every_file(report):
    page = (report / "index.html").read_text()
    assert "<script" not in page
    assert all(f"taken for {html.escape(name)}" in page for name in NAMES)
    for plot in [*report.glob("plots/*confusions.svg"), *report.glob("plots/*axes.svg")]:
        assert set(NAMES) <= set(ElementTree.parse(plot).getroot().itertext())
    assert ",'=1+1," in next(report.glob("scores/*.csv")).read_text()
    assert r"a\_b\%\$x\textasciicircum{}\$" in next(report.glob("people/*.tex")).read_text()


def test_the_page_needs_nothing_else(report):
    links = re.findall(r'(?:src|href)="(.{5})', (report / "index.html").read_text())
    assert set(links) == {"data:"}


def test_the_saved_splits_repeat_the_run(kfda, report):
    first = json.loads((report / "results.json").read_text())
    again = kfda.json(
        "evaluate", report.parent / "faces", *CONFIGS, "--protocol", f"splits:{report}"
    )
    assert [r["accuracies"] for r in again] == [r["accuracies"] for r in first]
    assert first[1]["comparison"]["against"] == "gabor"
    run = json.loads((report / "run.json").read_text())
    assert (run["seed"], run["settings"]["thesis"]["descriptor"]) == (7, "pixels")


def test_the_page_loads_in_a_browser(report, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    needs(browser, "Chromium")
    # The page allows no scripts, so a copy without that rule counts the pictures that decode.
    page = re.sub(r"<meta http-equiv[^>]*>", "", (report / "index.html").read_text())
    count = (
        "[...document.images].filter(i => i.naturalWidth).length + ' of ' + document.images.length"
    )
    Path("page.html").write_text(f"{page}<script>onload = () => document.title = {count}</script>")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    dom = subprocess.check_output(
        [browser, *flags, (tmp_path / "page.html").as_uri()], text=True, timeout=120
    )
    assert f"<title>{page.count('<img')} of {page.count('<img')}</title>" in dom
    assert "taken for &lt;script&gt;" in dom


@pytest.mark.parametrize("protocol", ["loo", "open-set:2:1"])
def test_a_report_replaces_only_an_earlier_report(kfda, faces, protocol):
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    assert (
        "not from an earlier report" in kfda("evaluate", faces, "--report", "site", status=1).stderr
    )
    Path("site/index.html").rename("site/mine.html")
    for config in ("thesis", "gabor"):
        kfda("evaluate", faces, "--config", config, "--protocol", protocol, "--report", "site")
    kfda("audit", faces, "--report", "site", status=1)
    assert Path("site/mine.html").read_text() == "mine"
    assert not list(Path("site").rglob("*thesis*"))


def test_csv_guards_text_and_leaves_numbers():
    assert (
        csv_text([["=A1", " +1", "-x", "@a", "a=b", -1.5, None]]) == "'=A1,' +1,'-x,'@a,a=b,-1.5,\n"
    )


def test_latex_escapes_every_special_character():
    assert r"\textbackslash{}x\{\&\#\}\textasciitilde{} \\" in latex([["h"], [r"\x{&#}~"]], 1)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Results of separate calls, on a folder whose name is not Latin."""
    faces = write_people(tmp_path_factory.mktemp("mixed") / "人脸_库", crowd(21, 4))
    results = [kfda_face.evaluate(faces, "eigenfaces", protocol=f"random:{k}")[0] for k in (1, 2)]
    return results, kfda_face.write_report(faces.parent / "r", results).parent


def numbers(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_each_protocol_keeps_its_name_and_splits(mixed):
    results, folder = mixed
    page = (folder / "index.html").read_text("utf-8")
    for number, result in enumerate(results, 1):
        assert f"人脸_库, random:{number}</h2>" in page
        saved = folder / f"splits/{number}-人脸_库-random_{number}.json"
        (again,) = kfda_face.evaluate(result.dataset, "eigenfaces", protocol=f"splits:{saved}")
        assert (again.scores.sample == result.scores.sample).all()
    with pytest.raises(kfda_face.KfdaError, match="several sets of splits"):
        kfda_face.evaluate(results[0].dataset, protocol=f"splits:{folder}")


def test_each_plot_comes_as_pdf_with_its_numbers(mixed):
    results, folder = mixed
    plots = list(folder.glob("plots/*.svg"))
    assert len(plots) == 1 + 2 * 8
    assert all(plot.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for plot in plots)
    assert all(plot.with_suffix(".csv").exists() for plot in plots)
    rows = numbers(folder / "plots/1-人脸_库-by-protocol.csv")
    assert [float(row["Accuracy"]) for row in rows] == [result.accuracy for result in results]


def test_eigenfaces_and_the_spectrum_are_those_of_pca(mixed):
    (result, _), folder = mixed
    pca = PCA().fit(result.scanned.vectors[result.splits[0].train].astype(float))
    pixels = numbers(next(folder.glob("plots/1-*faces.csv")))
    assert [float(row["mean"]) for row in pixels] == pytest.approx(pca.mean_, abs=1e-6)
    assert abs(pca.components_[1] @ [float(row["axis 2"]) for row in pixels]) == pytest.approx(1)
    shares = [
        float(row["Share of the variance"])
        for row in numbers(next(folder.glob("plots/1-*spectrum.csv")))
    ]
    assert shares == pytest.approx(pca.explained_variance_ratio_[:20])


def test_the_people_marked_do_not_depend_on_where_they_fall(mixed):
    for path in mixed[1].glob("plots/*axes.csv"):
        marked = {row["person"] for row in numbers(path) if row["marked"] == "1"}
        assert marked == {f"p{number}" for number in range(0, 20, 2)}


def test_a_large_sweep_is_summed_up_in_latex_that_compiles(kfda):
    needs(shutil.which("pdflatex"), "pdflatex")
    faces = write_people(Path("50% of é_[b]&#"), crowd(4, 4))
    plan = "--protocol", "random:1..3", "--vary", "components=1..11", "--degrade", "noise=5"
    kfda("evaluate", faces, *CONFIGS, *plan, "--repeats", 2, "--report", "r")
    assert len(list(Path("r/sweeps").glob("*.tex"))) == len(list(Path("r/splits").iterdir())) == 3
    assert not Path("r/scores").exists()
    subprocess.run(["pdflatex", "-halt-on-error", "report.tex"], cwd="r", check=True, timeout=120)
    assert "Float too large" not in Path("r/report.log").read_text(errors="replace")
