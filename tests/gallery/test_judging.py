"""Relatives, videos, rejections and questions, on made-up SFace vectors."""

import numpy as np
import pytest

from kfda_face.base.errors import DataError
from kfda_face.core.open_set.fitting import fit_prior
from kfda_face.core.open_set.label_noise import outliers
from kfda_face.core.open_set.threshold import Threshold
from kfda_face.core.recogniser import fit
from kfda_face.faces.face import Box, Detection, Face, Pose, Scan
from kfda_face.gallery.judging import tracks
from kfda_face.gallery.judging.judge import Judge
from kfda_face.gallery.judging.questions import questions
from kfda_face.gallery.judging.verdicts import NOBODY, Constraint, Lessons
from kfda_face.gallery.notices import look_alike
from kfda_face.gallery.owners import Owner, owners_of
from kfda_face.settings.auto import load_settings

SETTINGS = load_settings("photos")
TRAITS = SETTINGS.describer.traits


def unit(vector):
    return np.float32(vector / np.linalg.norm(vector))


def noise(*seed):
    return unit(np.random.default_rng(seed).normal(size=128))


MAN, WOMAN, STRANGER = (noise(0, person) for person in range(3))
BROTHER = unit(MAN + noise(0, 3))


def shot(person, number):
    return unit(person + 0.6 * noise(1, number))


def gallery_of(*people):
    vectors = [shot(person, 10 * j + n) for j, person in enumerate(people) for n in range(4)]
    return np.array(vectors), np.repeat(np.arange(len(people)), 4)


def judge_of(*people, **options):
    vectors, labels = gallery_of(*people)
    chain = SETTINGS.chain(len(labels), len(people))
    recogniser = fit(chain, chain.table(vectors), np.arange(len(labels)), labels)
    return Judge(SETTINGS, recogniser, **options)


def faces_of(*people):
    return [Face(shot(person, 100 + n)) for n, person in enumerate(people)]


def alone(judge, faces):
    return judge.photos(faces, np.arange(len(faces)))


def together(judge, faces, constraints=None):
    return judge.photos(faces, np.zeros(len(faces), int), constraints)


def test_a_name_goes_to_the_best_face_in_a_picture_and_to_its_copies():
    judge, faces = judge_of(MAN, WOMAN), faces_of(BROTHER, MAN, WOMAN)
    assert alone(judge, faces).people.tolist() == [0, 0, 1]
    mirrored = Face(unit(faces[1].vector + 0.3 * noise(2)))
    verdicts = together(judge, [*faces, mirrored])
    assert verdicts.people.tolist() == [NOBODY, 0, 1, 0]
    assert verdicts.reasons == ["name_taken", None, None, None]


def test_the_users_face_keeps_the_name_and_the_other_takes_its_second():
    judge, faces = judge_of(MAN, BROTHER), faces_of(STRANGER, MAN)
    assert together(judge, faces).people.tolist() == [NOBODY, 0]
    assert together(judge, faces, {0: Constraint(person=0)}).people.tolist() == [0, 1]
    barred = {0: Constraint(nobody=True), 1: Constraint(barred=frozenset([0, 1]))}
    assert together(judge, faces, barred).reasons == ["ignored", "rejected"]


def test_a_toss_up_between_two_people_is_not_named_unless_they_are_one():
    cousin = unit(MAN + 1.6 * noise(0, 4))
    judge, between = judge_of(MAN, cousin), faces_of(unit(MAN + cousin))
    assert alone(judge, between).reasons == ["too_close"]
    assert together(judge, [*between, Face(shot(MAN, 200))]).people.tolist() == [1, 0]
    assert NOBODY not in alone(judge_of(MAN, MAN), faces_of(*[MAN] * 10)).people
    twins = judge_of(MAN, MAN, digests=list("abcdaefg"))
    assert "too_close" in alone(twins, faces_of(*[MAN] * 10)).reasons


@pytest.mark.parametrize("reason", ["below_threshold", "ignored"])
def test_answers_about_a_relative_hold_for_his_other_faces(reason):
    answered = np.array([shot(BROTHER, 50), shot(BROTHER, 51)])
    lessons = Lessons(ignored=answered) if reason == "ignored" else Lessons({0: answered})
    judge, faces = judge_of(MAN, WOMAN, lessons=lessons), faces_of(BROTHER, MAN, STRANGER)
    verdicts = alone(judge, faces)
    assert verdicts.reasons == [reason, None, "below_threshold"]
    assert reason != "ignored" or 0 not in questions(judge, faces, verdicts)


def film(*scenes):
    """Each scene is some people, who move a little for six frames."""
    return [
        Face(unit(shot(person, 300 + 10 * s + p) + 0.3 * noise(3, s, p, n)), time=3 * s + n / 2)
        for s, people in enumerate(scenes)
        for n in range(6)
        for p, person in enumerate(people)
    ]


@pytest.mark.parametrize("window", [500, 5])
def test_brothers_in_a_video_keep_their_own_names(window, monkeypatch):
    monkeypatch.setattr(tracks, "WINDOW", window)
    both, one = judge_of(MAN, BROTHER), judge_of(MAN, WOMAN)
    assert both.video(film([MAN], [BROTHER])).people.tolist() == [0] * 6 + [1] * 6
    assert both.video(film([MAN], [MAN], [BROTHER])).people.tolist() == [0] * 12 + [1] * 6
    assert both.video(film([MAN, BROTHER])).people.tolist() == [0, 1] * 6
    assert one.video(film([MAN, BROTHER])).people.tolist() == [0, NOBODY] * 6
    assert sorted(map(len, tracks.tracks_of(film([MAN], [WOMAN], [MAN]), TRAITS))) == [6, 12]


def test_a_lookalike_who_is_not_named_in_a_still_is_not_named_by_the_track():
    cousin = unit(MAN + 1.6 * noise(0, 4))
    judge = judge_of(MAN, WOMAN, lessons=Lessons({0: shot(cousin, 60)[None]}))
    faces = film([MAN], [MAN], [cousin])
    assert len(tracks.tracks_of(faces, TRAITS)) == 1
    assert judge.video(faces).people.tolist() == [0] * 12 + [NOBODY] * 6


def test_questions_are_near_misses_and_misfits_but_not_the_obvious():
    judge = judge_of(MAN, WOMAN)
    near_miss = unit(0.38 * MAN + 0.92 * noise(0, 5))
    faces = [*faces_of(MAN, MAN, WOMAN, WOMAN, noise(0, 6) - 0.2 * (MAN + WOMAN)), Face(near_miss)]
    assert questions(judge, faces, alone(judge, faces)).tolist() == [5]


def test_people_who_share_a_photo_are_not_offered_as_one():
    vectors, labels = gallery_of(MAN, MAN, WOMAN)
    pictures = list("abcdefghijkl")
    assert look_alike(vectors, labels, pictures, SETTINGS) == [(0, 1)]
    pictures[4] = pictures[0]
    assert look_alike(vectors, labels, pictures, SETTINGS) == []
    assert look_alike(*gallery_of(MAN, BROTHER, WOMAN), list("abcdefghijkl"), SETTINGS) == []


def test_a_baby_photo_fits_by_way_of_the_years_between():
    baby = noise(0, 7) - 0.1 * MAN
    photos = [*[MAN] * 5, unit(MAN + baby), baby, STRANGER - 0.2 * MAN]
    vectors = np.array([shot(person, n) for n, person in enumerate(photos)])
    assert outliers(vectors, np.zeros(8, int), TRAITS.strangers, False).tolist() == [7]


def test_a_fitted_prior_keeps_other_strangers_to_the_rate():
    random = np.random.default_rng(0)
    people = random.normal(size=(700, 64)) + 2 * random.normal(size=64)
    labels = np.repeat(np.arange(100), 3)
    prior = fit_prior(people[labels] + 0.5 * random.normal(size=(300, 64)), labels)
    threshold = Threshold(prior, people[100:101], np.zeros(1, int), False)
    theirs = people[100] + 0.7 * random.normal(size=(599, 64))
    assert threshold.accepts(people[101:], np.zeros(599, int), 0.01).mean() <= 0.01
    assert threshold.accepts(theirs, np.zeros(599, int), 0.01).mean() > 0.95
    with pytest.raises(DataError, match="too few people"):
        fit_prior(people[:10], np.arange(10))


def test_one_face_is_not_guessed_for_two_people():
    boxes = (Box(350, 150, 300, 300), Box(0, 0, 60, 60))
    seen = [Detection(box, Pose(0, 0, box.width)) for box in boxes]
    scan = Scan("a.jpg", tuple(map(Face, (MAN, WOMAN), seen, strict=True)), (1000, 600), "digest")
    assert owners_of([scan], ["dad"], SETTINGS) == [Owner(0, guessed=True)]
    assert owners_of([scan, scan], ["dad", "mum"], SETTINGS) == [Owner(None)] * 2
