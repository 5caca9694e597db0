"""What a user's answers teach: rejecting a relative, and answering the unsure faces."""

from collections import Counter

import numpy as np

from benchmarks import portraits
from benchmarks.measure import heading, row
from benchmarks.people import TRAITS, galleries, percent
from benchmarks.portraits import judge_of
from kfda_face.album.crops import Sighting
from kfda_face.album.grouping import varied
from kfda_face.gallery.questions import questions
from kfda_face.gallery.unnamed import unnamed_groups
from kfda_face.gallery.verdicts import Constraint, Lessons

SHARES = (0, 0.025, 0.05, 0.1, 0.2)
LEAST_FACES = 40


def rejecting(families, random):
    """Reject two wrongly named faces of a member who is not enrolled."""
    named, found, everybody = ([], []), ([], []), ([], [])
    for family, enrolled, truth, absent in galleries(families, random):
        gallery = [family.faces[place] for place in enrolled]
        before = judge_of(gallery, truth[enrolled]).photos(family.faces, family.pictures).people
        theirs = np.flatnonzero(family.people == absent)
        rejected = random.permutation(theirs[before[theirs] >= 0])[:2]
        if len(rejected) < 2:
            continue
        vectors = np.array([family.faces[place].vector for place in rejected])
        mistaken = before[rejected]
        lessons = Lessons({person: vectors[mistaken == person] for person in mistaken.tolist()})
        barred = {place: Constraint(barred=frozenset([before[place]])) for place in rejected}
        judge = judge_of(gallery, truth[enrolled], lessons)
        after = judge.photos(family.faces, family.pictures, barred).people
        real = np.setdiff1d(np.flatnonzero(np.isin(truth, mistaken)), enrolled)
        others = np.setdiff1d(np.flatnonzero(truth >= 0), enrolled)
        for stage, people in enumerate((before, after)):
            named[stage].extend(people[np.setdiff1d(theirs, rejected)] >= 0)
            found[stage].extend(people[real] == truth[real])
            everybody[stage].extend(people[others] == truth[others])
    heading("Rejecting two faces of a relative", "Percent", "Before", "After")
    row("Their other faces that are named", *map(percent, named))
    row("Found of the people they were taken for", *map(percent, found))
    row("Found of the whole family", *map(percent, everybody))


class Keeper:
    """Names a family's groups after most of their faces, and then answers truthfully."""

    def __init__(self, family):
        self.family = family
        self.enrolled = {}
        self.answered = []
        for group in unnamed_groups(family.faces, family.pictures, TRAITS):
            ((name, _),) = Counter(family.people[group]).most_common(1)
            places = {Sighting(None, family.faces[place], None): place for place in group}
            self.enrolled |= {places[one]: name for one in varied(list(places), TRAITS)}
        self.known = set(self.enrolled.values())

    def look(self):
        """Return the judge and its verdicts after the answers so far, and the number of errors."""
        faces, pictures, people = self.family
        said = {place: people[place] for place in self.answered}
        gallery = {at: name for at, name in (self.enrolled | said).items() if name in self.known}
        numbers = {name: number for number, name in enumerate(dict.fromkeys(gallery.values()))}
        ignored = [faces[place].vector for place in said if place not in gallery]
        lessons = Lessons(ignored=np.array(ignored) if ignored else None)
        judge = judge_of([faces[place] for place in gallery], gallery.values(), lessons)
        constraints = {
            place: Constraint(numbers.get(name), nobody=name not in numbers)
            for place, name in said.items()
        }
        verdicts = judge.photos(faces, pictures, constraints)
        truth = [numbers.get(name, -1) for name in people]
        return judge, verdicts, int((verdicts.people != truth).sum())


def answering(families, random):
    """Answer in the order of `--unsure`, and at random."""
    families = [family for family in families if len(family.faces) >= LEAST_FACES]
    heading("Errors left, by the share of faces answered", "Order", *(f"{s:.1%}" for s in SHARES))
    for title in ("--unsure", "At random"):
        errors = np.zeros(len(SHARES), int)
        for family in families:
            keeper = Keeper(family)
            judge, verdicts, left = keeper.look()
            for step, share in enumerate(SHARES):
                wanted = round(share * len(family.faces)) - len(keeper.answered)
                if wanted:
                    order = questions(judge, family.faces, verdicts)
                    if title == "At random":
                        order = random.permutation(np.flatnonzero(~verdicts.settled))
                    keeper.answered += order[:wanted].tolist()
                    judge, verdicts, left = keeper.look()
                errors[step] += left
        row(title, *errors)
    print(f"\n{len(families)} families, {sum(len(one.faces) for one in families):,} faces.")


def main(data, scratch, seed=0):
    """Print both tables."""
    families = portraits.read_families(data, scratch)
    rejecting(families, np.random.default_rng(seed))
    answering(families, np.random.default_rng(seed))
