"""Describe the faces of the public data sets with `photos`, and make models of them."""

import hashlib
from typing import NamedTuple

import numpy as np

from benchmarks.families import group_pictures
from kfda_face import Workers
from kfda_face.base.arrays import numbered
from kfda_face.core.recogniser import fit
from kfda_face.faces.scanning import PhotoScanner
from kfda_face.gallery.judging.judge import Judge
from kfda_face.media.sources import sources_of
from kfda_face.settings.auto import load_settings

SETTINGS = load_settings("photos")


class Family(NamedTuple):
    """The faces in one family's group pictures, with the picture and the person of each."""

    faces: list
    pictures: np.ndarray
    people: np.ndarray

    def frequent(self):
        """Return the members who have eight faces or more."""
        names, counts = np.unique(self.people, return_counts=True)
        return names[counts >= 8].tolist()


def is_fitted_on(path):
    """Say whether a photo is in the half that the shipped population was fitted to."""
    return hashlib.sha256(path.name.encode()).digest()[0] % 2 == 0


def scans_of(photos):
    """Scan files or images."""
    return PhotoScanner(SETTINGS.describer).scan(sources_of(photos), Workers())


def describe(photos):
    """Return each photo's central face, or None."""
    return [scan.faces[scan.central] if scan.faces else None for scan in scans_of(photos)]


def read_families(data, scratch):
    """Return each family, with the largest face that was found where each was pasted.

    A face that the data set files under two members has no true name, so it is left out.
    """
    pictures = group_pictures(data / "families", scratch / "group-pictures")
    rows_of = {}
    scans = scans_of([picture.path for picture in pictures])
    for number, (picture, scan) in enumerate(zip(pictures, scans, strict=True)):
        by_size = sorted(scan.faces, key=lambda face: face.box.width)
        largest = {picture.place_of(face.box): face for face in by_size}
        names = [crop.name for crop in picture.crops]
        places = [place for place in sorted(largest) if names.count(names[place]) == 1]
        rows = [(largest[place], number, picture.people[place]) for place in places]
        rows_of.setdefault(picture.family, []).extend(rows)
    columns = (zip(*rows, strict=True) for rows in rows_of.values())
    return [Family(list(faces), np.array(at), np.array(who)) for faces, at, who in columns]


def judge_of(faces, names, lessons=None):
    """Return the judge of a model of these faces. People are numbered as they first appear."""
    labels = numbered(names)
    chain = SETTINGS.chain(len(labels), labels.max() + 1)
    table = chain.table(np.array([face.vector for face in faces]))
    return Judge(SETTINGS, fit(chain, table, np.arange(len(labels)), labels), lessons=lessons)


def named_alone(judge, faces):
    """Return the person that each face is named as, or -1, if it is alone in its photo."""
    return judge.photos(faces, np.arange(len(faces))).people
