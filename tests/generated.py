"""Made-up people: each is a smooth random pattern, and each photo a shifted, noisy view of it."""

import numpy as np
from PIL import Image


def face(person, photo, size=(46, 56)):
    coarse = np.random.default_rng([1, person]).uniform(20, 235, (14, 12)).astype(np.float32)
    pattern = np.asarray(Image.fromarray(coarse).resize((50, 60), Image.Resampling.BICUBIC))
    random = np.random.default_rng([2, person, photo])
    x, y = random.integers(1, 4, 2)
    view = pattern[y : y + 56, x : x + 46] * random.uniform(0.85, 1) + random.normal(0, 3, (56, 46))
    return Image.fromarray(view.clip(0, 255).astype(np.uint8)).resize(size)


def save_face(path, person, photo, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    face(person, photo, **options).save(path, "PNG")
    return path


def write_people(folder, counts, first_photo=0):
    """Write a folder for each name in `counts`; the nth name shows person n."""
    for person, (name, count) in enumerate(counts.items()):
        for photo in range(first_photo, first_photo + count):
            save_face(folder / name / f"{photo}.png", person, photo)
    return folder


def crowd(people, photos):
    return {f"p{person}": photos for person in range(people)}
