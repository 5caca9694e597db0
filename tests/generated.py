"""Made-up people: each is a smooth random pattern, and each photo a changed, shifted view."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

CHANGE = 8


def face(person, photo, size=(46, 56), change=CHANGE):
    """With no `change`, a person's photos are a burst, as in the stored models of format 1."""
    coarse = np.random.default_rng([1, person]).uniform(20, 235, (14, 12)).astype(np.float32)
    coarse += np.random.default_rng([4, person, photo]).normal(0, change, coarse.shape)
    pattern = np.asarray(Image.fromarray(coarse).resize((50, 60), Image.Resampling.BICUBIC))
    random = np.random.default_rng([2, person, photo])
    x, y = random.integers(1, 3 if change else 4, 2)
    view = pattern[y : y + 56, x : x + 46] * random.uniform(0.85, 1) + random.normal(0, 3, (56, 46))
    return Image.fromarray(view.clip(0, 255).astype(np.uint8)).resize(size)


def save_face(path, person, photo, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    face(person, photo, **options).save(path, "PNG")
    return path


def write_people(folder, counts, first_photo=0, **options):
    """Write a folder for each name in `counts`; the nth name shows person n."""
    for person, (name, count) in enumerate(counts.items()):
        for photo in range(first_photo, first_photo + count):
            save_face(folder / name / f"{photo}.png", person, photo, **options)
    return folder


def crowd(people, photos):
    return {f"p{person}": photos for person in range(people)}


def portrait(person, photo, size=(320, 240), **options):
    """A drawn face that detectors take for one, marked with the person's pattern, on a backdrop."""
    shape = np.random.default_rng([3, person]).uniform(-1, 1, 6)
    eye, brow, nose, mouth = (
        17 + 2 * shape[0],
        40 + 2 * shape[1],
        74 + 3 * shape[2],
        12 + 3 * shape[3],
    )
    head = Image.new("L", (100, 124), 60)
    draw = ImageDraw.Draw(head)
    draw.ellipse((10, 8, 90, 118), 185)
    for x in (50 - eye, 50 + eye):
        draw.ellipse((x - 12, 43, x + 12, 59), 140)
        draw.line((x - 10, brow, x + 10, brow), 70, 3)
        draw.ellipse((x - 8, 48, x + 8, 55), 200)
        draw.ellipse((x - 4, 47, x + 4, 55), 25)
    draw.line((50, 48, 50, nose - 3), 215, 6)
    draw.ellipse((41, nose - 2, 59, nose + 4), 105)
    draw.ellipse((50 - mouth - 4, 89, 50 + mouth + 4, 96), 80)
    marks = np.asarray(face(person, photo, head.size, **options), np.float32) - 128
    drawn = np.asarray(head.filter(ImageFilter.GaussianBlur(1.3))) + 0.2 * marks
    tinted = np.multiply.outer(drawn, [1.1, 0.9, 0.8]).clip(0, 255).astype(np.uint8)
    scene = Image.new("RGB", size, (66, 54, 48))
    scene.paste(Image.fromarray(tinted), (size[0] // 2 - 60 + 5 * (photo % 5), size[1] // 2 - 62))
    return scene


def write_portraits(folder, counts, first_photo=0, **options):
    """As `write_people`, with whole colour photos."""
    for person, (name, count) in enumerate(counts.items()):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for photo in range(first_photo, first_photo + count):
            portrait(person, photo, **options).save(folder / name / f"{photo}.png")
    return folder
