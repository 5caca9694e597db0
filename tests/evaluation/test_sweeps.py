import csv
import io
from copy import copy

import numpy as np
import pytest

import kfda_face
from kfda_face import KfdaError
from kfda_face.cli.evaluate import command
from kfda_face.cli.options import refuse_repeats
from kfda_face.evaluation.protocols.degradations import Degradation
from kfda_face.faces.face import Box
from kfda_face.media.pictures import Picture
from kfda_face.reports.sweeps import sweeps_of
from kfda_face.settings.auto import load_settings
from tests.generated import face


def test_a_sweep_scores_as_each_run_would_alone(faces):
    vary = {"degree": np.arange(1, 3), "ridge": [0.01, 0.1, 1, 10], "axes": [2, "all"]}
    results = kfda_face.evaluate(faces, "thesis", protocol="random:2,3", vary=vary, repeats=2)
    assert len(results) == 32
    for result in results[::5]:
        (alone,) = kfda_face.evaluate(faces, result.settings, protocol=result.protocol, repeats=2)
        assert np.allclose(result.scores.matrix, alone.scores.matrix, rtol=1e-4)


def test_rows_are_named_for_what_acts_and_differs(kfda, faces):
    configs = "--config", "thesis", "--config", "eigenfaces"
    records = kfda.json("evaluate", faces, *configs, "--ridge", 0.5, "--vary", "degree=1..2")
    names = ["thesis ridge=0.5 degree=1", "thesis ridge=0.5 degree=2", "eigenfaces"]
    assert [record["config"] for record in records] == names
    assert records[1]["changes"] == {"ridge": 0.5, "degree": 2}
    assert records[2]["comparison"]["against"] == names[0]
    several = [load_settings("thesis", degree=degree) for degree in (2, 3)]
    results = kfda_face.evaluate(faces, several, repeats=1)
    assert [result.config for result in results] == ["settings degree=2", "settings degree=3"]


def test_the_table_of_methods_by_training_size(kfda, faces):
    plan = (
        "--config",
        "thesis",
        "--config",
        "kpca",
        "--protocol",
        "random:1",
        "--protocol",
        "random:2-3",
    )
    *_, heading, first, second = kfda("evaluate", faces, *plan).stdout.splitlines()
    assert heading.split() == ["config", "random:1", "random:2", "random:3"]
    rows = list(
        csv.DictReader(io.StringIO(kfda("evaluate", faces, *plan, "--format", "csv").stdout))
    )
    for line, own in ((first, rows[::2]), (second, rows[1::2])):
        assert line.split()[1::3] == [f"{100 * float(row['accuracy']):.2f}" for row in own]


def test_an_idle_setting_fits_every_column(faces):
    vary = ["kernel=linear,polynomial", "degree=2,3"]
    linear, square, cube = kfda_face.evaluate(faces, "thesis", vary=vary, repeats=1)
    by_kernel, by_degree = sweeps_of([linear, square, cube])
    assert by_kernel.lines == {
        "thesis degree=2": [linear, square],
        "thesis degree=3": [linear, cube],
    }
    assert by_degree.lines["thesis kernel=linear"] == [linear, linear]


def test_tests_repeat_and_vary(faces, probes):
    tests = [probes, {"p0": [face(0, 200)]}]
    results = kfda_face.evaluate(faces, "thesis", test=tests, vary="axes=1,7", degrade="blur=9")
    assert [len(result.scores.label) for result in results] == [20] * 4 + [1] * 4
    (alone,) = kfda_face.evaluate(faces, "thesis", test=probes, axes=7)
    assert (results[1].scores.matrix == alone.scores.matrix).all()
    assert results[3].accuracy < results[1].accuracy


@pytest.mark.parametrize("worst", ["noise=255", "occlusion=0.9", "blur=20", "resolution=2"])
@pytest.mark.parametrize("protocol", ["random:2", "open-set:2"])
def test_degradation_spoils_the_probes_alone(faces, worst, protocol):
    plan = {"protocol": protocol, "repeats": 2}
    clean, spoilt = kfda_face.evaluate(faces, degrade=worst, **plan)
    assert clean.to_mapping() == kfda_face.evaluate(faces, **plan)[0].to_mapping()
    assert spoilt.accuracy < 0.9 < clean.accuracy
    again = kfda_face.evaluate(
        faces, degrade=["blur=1", worst], workers=kfda_face.Workers(1), **plan
    )
    assert again[-1].to_mapping() == spoilt.to_mapping()


def test_levels_are_in_their_stated_units():
    image = face(0, 0, (100, 100)).point(lambda grey: 100 + grey // 4)

    def change(kind, level, box=None):
        return np.asarray(Degradation(kind, level).apply(Picture(image), box, 0), float) - image

    assert change("noise", 10).std() == pytest.approx(10, rel=0.05)
    assert np.count_nonzero(change("occlusion", 0.25)) == 2500
    hidden = change("occlusion", 0.25, Box(50, 10, 40, 40))
    assert np.count_nonzero(hidden) == np.count_nonzero(hidden[10:50, 50:90]) == 400
    assert not change("resolution", 100).any()


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"vary": "degre=1"}, "Did you mean 'degree'"),
        ({"vary": "degree"}, "degree=1,2,3"),
        ({"vary": "degree=1,"}, "'degree' cannot be ''"),
        ({"vary": "degree=3..1"}, "upwards"),
        ({"vary": {"degree": []}}, "no values"),
        ({"vary": "degree=1,2", "degree": 3}, "also fixed"),
        ({"vary": "fusion=1,2"}, "no effect"),
        ({"vary": ["components=1..999", "axes=1..999"]}, "at most"),
        ({"degrade": "nois"}, "Did you mean 'noise'"),
        ({"degrade": "occlusion=20"}, "as in 0.2"),
        ({"protocol": "random:2,x"}, "random:x"),
    ],
)
def test_impossible_sweeps_are_explained(faces, plan, message):
    with pytest.raises(KfdaError, match=message):
        kfda_face.evaluate(faces, **plan)


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--degree=2", "--degree", "3"], "--vary degree=A,B"), (["--seed=1", "--seed=1"], "once")],
)
def test_a_flag_that_cannot_repeat_says_so(faces, flags, message):
    with pytest.raises(KfdaError, match=f"cannot be repeated.*{message}"):
        refuse_repeats(copy(command)).make_context("evaluate", [str(faces), *flags])
