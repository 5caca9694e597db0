"""Whole-process times on photos and on a mixed library, beside OpenCV and face_recognition."""

import numpy as np
import pillow_heif
from PIL import Image

from benchmarks.measure import OPENCV_PEER, commands, heading, link, medians, row, run
from benchmarks.photos import backdrop, divide

MP_12, MP_24, MP_50 = (4000, 3000), (5712, 4284), (8160, 6120)


def write_album(folder, faces, photos, random):
    """Write a grainy photo for each (size, suffix, count), with so many LFW photos pasted in."""
    pillow_heif.register_heif_opener()
    folder.mkdir()
    for index, (size, suffix, count) in enumerate(photos):
        photo = backdrop(index, size)
        side = size[0] // 4
        for place in random.permutation(12)[:count].tolist():
            face = Image.open(random.choice(faces)).resize((side, side))
            photo.paste(face, (place % 4 * side, place // 4 * side))
        grainy = np.asarray(photo) + random.normal(0, 3, (*size[::-1], 1)).astype(np.float32)
        image = Image.fromarray(grainy.clip(0, 255).astype(np.uint8))
        if suffix == "heic":  # In tiles, as phones write it.
            options = {"quality": 45, "tile_size": 512, "enc_params": {"preset": "ultrafast"}}
        else:
            options = {"quality": 90}
        image.save(folder / f"{index}.{suffix}", **options)
    return folder


def albums(scratch, faces, random):
    """Return each album's folder by its description."""
    half_empty = [0, 1, 0, 2, 0, 1, 0, 3]
    random.shuffle(counts := half_empty * 4)
    kinds = [(MP_12, "jpg"), (MP_12, "heic"), ((1600, 1200), "jpg"), (MP_24, "heic")] * 4
    plans = {
        "32 photos of 12 MP, half of them of nobody": [(MP_12, "jpg", n) for n in counts],
        "16 photos of 12 MP, 8 faces in each": [(MP_12, "jpg", 8)] * 16,
        "6 photos of 50 MP, 3 faces in each": [(MP_50, "jpg", 3)] * 6,
        "16 mixed photos of 2 to 24 MP, half of them HEIC": [
            (*kind, count) for kind, count in zip(kinds, counts, strict=False)
        ],
    }
    return {
        case: write_album(scratch / f"album{number}", faces, photos, random)
        for number, (case, photos) in enumerate(plans.items())
    }


def main(data, scratch):
    """Time each case with each tool, against 62 people. face_recognition gets the small photos."""
    random = np.random.default_rng(0)
    faces = divide(data / "lfw62", 5, scratch / "known", random)
    for path in random.permutation(faces)[:600]:
        link(path, scratch / "lfw" / path.parent.name / path.name)
    naming = []
    for tool in ("kfda", "sface", "face_recognition"):
        train, identify = commands(tool, scratch / "known", scratch / tool)
        run(*train)
        naming.append(identify)
    naming.insert(1, (*OPENCV_PEER, "loop", scratch / "sface"))
    cases = {"One LFW photo": (faces[0], 9, naming), "600 LFW photos": (scratch / "lfw", 1, naming)}
    for case, folder in albums(scratch, faces, random).items():
        cases[case] = (folder, 3, naming[:3])
    peers = ("OpenCV, plain loop", "OpenCV, a thread a core", "face_recognition")
    heading("Whole process", "Photos", "kfda", *peers)
    for case, (photos, rounds, tools) in cases.items():
        ours, *theirs = medians([(*tool, photos) for tool in tools], rounds)
        ratios = (f"{done.seconds:.2f} s ({done.seconds / ours.seconds:.1f}x)" for done in theirs)
        row(case, f"{ours.seconds:.2f} s, {ours.mib:.0f} MiB", *ratios)
