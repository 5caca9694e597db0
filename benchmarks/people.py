"""Found and strangers named by age, sex, origin and kinship, and how well faces are grouped."""

from collections import Counter

import numpy as np
from PIL import Image, ImageFilter

from benchmarks import portraits
from benchmarks.measure import heading, row
from benchmarks.portraits import SETTINGS, is_fitted_on, judge_of, named_alone
from kfda_face.gallery.judging.unnamed import unnamed_groups
from kfda_face.gallery.pairs import FALSE_ACCEPT

TRAITS = SETTINGS.describer.traits
BANDS = ((0, 2), (3, 7), (8, 13), (14, 19), (20, 39), (40, 59), (60, 116))
SEXES = ("men and boys", "women and girls")
ORIGINS = ("White", "Black", "Asian", "Indian", "Other")
ROUNDS = 10


def percent(outcomes):
    """Return the share of true outcomes, with their number."""
    return f"{100 * np.mean(outcomes):.1f} of {len(outcomes):,}"


def read(paths):
    """Return the face of each photo that has one, by its path."""
    paths = sorted(paths)
    return {path: face for path, face in zip(paths, portraits.describe(paths), strict=True) if face}


def among_adults(lfw, faces, names, random):
    """Return the judge of these faces, numbered from 0, and five each of four LFW people."""
    adults = random.choice(sorted({path.parent.name for path in lfw}), 4, replace=False)
    for adult in adults:
        faces = faces + [face for path, face in lfw.items() if path.parent.name == adult][:5]
    return judge_of(faces, [*names, *np.repeat(adults, 5)])


def children(fgnet, lfw, random):
    """Enrol one child from every second photo in an age band, and try the band's others."""
    for low, high in BANDS[:3]:
        band = [path for path in fgnet if low <= int(path.name[4:6]) <= high]
        found, named = [], []
        for child in sorted({path.name[:3] for path in band}):
            own = [fgnet[path] for path in band if path.name[:3] == child]
            others = [fgnet[path] for path in band if path.name[:3] != child]
            if len(own) > 1:
                judge = among_adults(lfw, own[::2], [child] * len(own[::2]), random)
                found.extend(named_alone(judge, own[1::2]) == 0)
                named.extend(named_alone(judge, others) >= 0)
        row(f"FG-NET, aged {low}-{high}", percent(found), "-", percent(named))


def kinds(utk, lfw, random):
    """Enrol three people of one group, and try its others."""
    labels = {path: path.name.split("_")[:3] for path in utk}
    groups = {
        f"aged {low}-{high}": [path for path in utk if low <= int(labels[path][0]) <= high]
        for low, high in BANDS
    }
    for origin, origin_name in enumerate(ORIGINS):
        for sex, sex_name in enumerate(SEXES):
            wanted = [str(sex), str(origin)]
            groups[f"{origin_name} {sex_name}"] = [p for p in utk if labels[p][1:] == wanted]
    for title, paths in groups.items():
        named = []
        for _ in range(ROUNDS):
            faces = [utk[paths[place]] for place in random.permutation(len(paths))]
            judge = among_adults(lfw, faces[:3], "abc", random)
            named.extend(named_alone(judge, faces[3:]) >= 0)
        row(f"UTKFace, {title}", "-", "-", percent(named))


def galleries(families, random):
    """Yield a family, its enrolled rows, and each face's person or -1, leaving out each member."""
    for family in families:
        frequent = family.frequent()
        for absent in frequent if len(frequent) > 2 else ():
            members = [name for name in frequent if name != absent]
            enrolled = [random.permutation(np.flatnonzero(family.people == m))[:4] for m in members]
            truth = [members.index(name) if name in members else -1 for name in family.people]
            yield family, np.concatenate(enrolled), np.array(truth)


def relatives(families, random):
    """Enrol four faces of each frequent member but one, and try all the family's others."""
    outcomes = {"in group pictures": [], "each alone": []}
    for family, enrolled, truth in galleries(families, random):
        judge = judge_of([family.faces[place] for place in enrolled], truth[enrolled])
        tried = np.delete(np.arange(len(truth)), enrolled)
        together = judge.photos(family.faces, family.pictures).people
        outcomes["in group pictures"].extend(zip(together[tried], truth[tried], strict=True))
        alone = named_alone(judge, family.faces)
        outcomes["each alone"].extend(zip(alone[tried], truth[tried], strict=True))
    for title, pairs in outcomes.items():
        names, truth = np.transpose(pairs)
        wrong = (names != truth) & (names >= 0)
        known = truth >= 0
        shares = ((names == truth)[known], wrong[known], wrong[~known])
        row(f"Relatives, {title}", *map(percent, shares))


def pair_counts(faces, people, pictures=None):
    """Return the pairs that are rightly grouped, that are grouped, and that are one person."""

    def pairs(counts):
        return sum(count * (count - 1) // 2 for count in counts)

    people = np.array(people)
    groups = unnamed_groups(faces, np.arange(len(faces)) if pictures is None else pictures, TRAITS)
    right = sum(pairs(Counter(people[group]).values()) for group in groups)
    return np.array([right, pairs(map(len, groups)), pairs(Counter(people).values())])


def grouping(fgnet, lfw, strangers, families):
    """Print pairwise precision and recall."""
    heading("Grouping", "Faces", "Precision, %", "Recall, %")
    mixed = [*(path.parent.name for path in lfw), *(path.name for path in strangers)]
    for title, (right, grouped, same) in {
        "FG-NET": pair_counts(list(fgnet.values()), [path.name[:3] for path in fgnet]),
        "Each family": sum(pair_counts(one.faces, one.people, one.pictures) for one in families),
        "LFW with strangers": pair_counts([*lfw.values(), *strangers.values()], mixed),
    }.items():
        row(title, f"{100 * right / grouped:.1f}", f"{100 * right / same:.1f}")


def blurred(paths):
    """Print how many strangers end in groups once they are blurred."""
    for radius in (3, 6):
        images = [Image.open(path).filter(ImageFilter.GaussianBlur(radius)) for path in paths]
        faces = list(filter(None, portraits.describe(images)))
        grouped = sum(map(len, unnamed_groups(faces, np.arange(len(faces)), TRAITS)))
        print(f"\nBlurred by {radius} pixels, {grouped} of {len(faces)} strangers are in groups.")


def infants(fgnet):
    """Print how often `compare` would take two infants for one."""
    paths = [path for path in fgnet if int(path.name[4:6]) <= 2]
    vectors = np.array([fgnet[path].vector for path in paths])
    child = np.array([path.name[:3] for path in paths])
    same = TRAITS.similarity(vectors, vectors) >= 1 - TRAITS.strangers.reach(FALSE_ACCEPT)
    print(f"\nPairs of infants taken for one, %: {percent(same[child[:, None] < child])}.")


def main(data, scratch, seed=0):
    """Print the tables, from photos that the shipped population was not fitted to."""
    random = np.random.default_rng(seed)
    fgnet = read((data / "fgnet").iterdir())
    lfw = read((data / "lfw62").glob("*/*.jpg"))
    utk, strangers = (
        read(path for path in (data / name).glob("*.jpg") if not is_fitted_on(path))
        for name in ("utkface", "lfw-strangers")
    )
    families = portraits.read_families(data, scratch)
    heading(
        "By age, sex, origin and kinship", "Who", "Found, %", "Wrong name, %", "Others named, %"
    )
    children(fgnet, lfw, random)
    kinds(utk, lfw, random)
    relatives(families, np.random.default_rng(seed))
    infants(fgnet)
    grouping(fgnet, lfw, strangers, families)
    blurred(list(strangers)[:100])
