"""How often a tag goes to the right face, or a wrong one, after a photo was cropped or turned.

The layouts are simulated, so it needs no data.
"""

import random
from collections import Counter

from kfda_face.media.xmp.embedded import Header
from kfda_face.media.xmp.placing import place
from kfda_face.media.xmp.regions import Region, turned_size
from kfda_face.media.xmp.tags import Tag, TagList

PHOTOS = 1000
FRAME = (3000, 2000)
TAGGED, FOUND = 0.8, 0.95
"""The chances that a person tags a face, and that the detector finds it."""
CHANGES = (
    "none",
    "resized",
    "cropped",
    "cropped and resized",
    "cropped to the same shape",
    "cropped, Microsoft tags",
    "turned, tags as stored",
    "turned, tags as shown",
)


def row_of_faces(rng):
    """Return two to six people who stand side by side, as is hardest to tell apart."""
    count = rng.randint(2, 6)
    width = rng.uniform(0.25, 0.55) / count * 0.8
    level = rng.uniform(0.3, 0.55)
    return [
        Region(
            str(n),
            0.1 + 0.8 * (n + 0.5 + rng.gauss(0, 0.1)) / count,
            level + rng.gauss(0, 0.3) * width,
            width,
            width * 1.8,
        )
        for n in range(count)
    ]


def as_tagged(face, growth, rng):
    """Return the box that another program would draw."""
    x = face.x + rng.gauss(0, 0.05) * face.width
    y = face.y + rng.gauss(0, 0.05) * face.height
    return Region(face.name, x, y, face.width * growth, face.height * growth)


def cropped(faces, same_shape, rng):
    """Return the faces that a crop keeps whole, and its size."""
    width = rng.uniform(0.5, 0.9)
    height = width if same_shape else rng.choice([1, min(width + rng.uniform(0.05, 0.3), 1)])
    left = rng.uniform(0, 1 - width)
    top = rng.uniform(0, 1 - height)
    moved = [
        Region(name, (x - left) / width, (y - top) / height, w / width, h / height)
        for name, x, y, w, h in faces
    ]
    kept = [f for f in moved if abs(f.x - 0.5) < 0.5 - f.width / 2 and 0.1 < f.y < 0.9]
    return kept, (round(FRAME[0] * width), round(FRAME[1] * height))


def photo(change, rng):
    """Return the tags, the faces that were found, and the header."""
    faces = row_of_faces(rng)
    growth = rng.uniform(0.8, 1.5)
    tags = [as_tagged(face, growth, rng) for face in faces if rng.random() < TAGGED]
    size = frame = FRAME
    orientation = 1
    if "cropped" in change:
        faces, size = cropped(faces, "same shape" in change, rng)
    if "resized" in change:
        size = (size[0] // 2, size[1] // 2)
    if "turned" in change:
        orientation = rng.choice([3, 6, 8])
        size = turned_size(size, orientation)
    if "as stored" in change:
        tags = [tag.stored(orientation) for tag in tags]
        frame = size
    tag_list = TagList([Tag(tag) for tag in tags], None if "Microsoft" in change else frame)
    found = [face for face in faces if rng.random() < FOUND]
    return tag_list, found, Header(size, orientation, orientation)


def by_overlap(tag_list, faces, header):
    """Give each tag the face that it overlaps most, as the standard has it."""
    pairs = {}
    for number, tag in enumerate(tag_list.tags):
        overlaps = [tag.region.upright(header.orientation).agreement(face) for face in faces]
        if any(overlaps):
            pairs[number] = overlaps.index(max(overlaps))
    return pairs


def main(_data, _scratch):
    """Print, as shares of the tagged faces that were found, the names learned right and wrong."""
    print("| Change | Right | Wrong | Right by overlap alone | Wrong by overlap alone |")
    print("|---|---|---|---|---|")
    for change in CHANGES:
        rng = random.Random(0)
        counts = Counter()
        for _ in range(PHOTOS):
            tag_list, faces, header = photo(change, rng)
            names = [tag.region.name for tag in tag_list.tags]
            if not names:
                continue
            counts["faces"] += sum(face.name in names for face in faces)
            ours = place(tag_list, faces, header).faces
            for method, pairs in (("ours", ours), ("plain", by_overlap(tag_list, faces, header))):
                counts.update((method, names[t] == faces[f].name) for t, f in pairs.items())
        keys = [(method, right) for method in ("ours", "plain") for right in (True, False)]
        shares = " | ".join(f"{counts[key] / counts['faces']:.1%}" for key in keys)
        print(f"| {change} | {shares} |")
