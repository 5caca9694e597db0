"""Random histories of edits and runs, beside a plain account of what the person wrote."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from lxml import etree
from PIL import Image

from kfda_face.media.xmp.regions import Region
from kfda_face.media.xmp.statements import said_about
from kfda_face.media.xmp.updating import Verdict, update_sidecar

SIZE = (400, 200)
BOXES = [(20 + 100 * n, 50, 50, 60) for n in range(4)]
PEOPLE = ["alice", "bob", "12", "A & <B>"]
SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "m": "http://www.metadataworkinggroup.com/schemas/regions/",
    "a": "http://ns.adobe.com/xmp/sType/Area#",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
DECLARED = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in SPACES.items())
faces = st.integers(0, len(BOXES) - 1)


def element(text):
    return etree.fromstring(f"<root {DECLARED}>{text}</root>")[0]


def region(face, name, kind="Face", width=0.125):
    return (
        f'<rdf:li rdf:parseType="Resource"><m:Type>{kind}</m:Type><m:Name>{name}</m:Name>'
        f'<m:Area rdf:parseType="Resource"><a:x>{(45 + 100 * face) / 400}</a:x><a:y>0.4</a:y>'
        f"<a:w>{width}</a:w><a:h>0.3</a:h></m:Area></rdf:li>"
    )


def packet(regions, rating):
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {DECLARED}><rdf:Description rdf:about="" '
        f'xmp:Rating="{rating}"><m:Regions rdf:parseType="Resource"><m:RegionList><rdf:Bag>'
        f"{''.join(regions)}</rdf:Bag></m:RegionList></m:Regions></rdf:Description></rdf:RDF>"
        "</x:xmpmeta>"
    ).encode()


def field(item, path):
    return item.find(path, SPACES)


def summary(item):
    name, kind, width = (item.findtext(key, "", SPACES) for key in ("m:Name", "m:Type", ".//a:w"))
    return name.strip(), kind, float(width)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.photo = Path(self.folder.name, "a.jpg")
        self.sidecar = Path(f"{self.photo}.xmp")
        self.theirs = {}  # What the person last wrote at each face; None if they deleted it.
        self.rating = None
        self.serial = 0

    def teardown(self):
        self.folder.cleanup()

    def new_name(self):
        self.serial += 1
        return f"Gran {self.serial}"

    def items(self):
        """Return the sidecar's tree, and its regions by face."""
        tree = etree.parse(self.sidecar)
        found = list(tree.iterfind(".//m:RegionList/*/rdf:li", SPACES))
        found = [one for one in found if summary(one)[1] != "Focus"]
        by_face = {int(float(field(one, ".//a:x").text) * 4): one for one in found}
        assert len(by_face) == len(found), "a face has two regions"
        return tree, by_face

    @initialize(
        holder=st.sampled_from(["nowhere", "a.jpg", "a.xmp", "a.jpg.xmp"]),
        kinds=st.dictionaries(faces, st.sampled_from(["Face", "Pet"]), max_size=2),
    )
    def tag_before_the_first_run(self, holder, kinds):
        if holder != "nowhere":
            self.theirs = {face: (self.new_name(), kind, 0.125) for face, kind in kinds.items()}
            self.rating = "3"
        content = packet([region(face, *what) for face, what in self.theirs.items()], 3)
        Image.new("L", SIZE).save(self.photo, xmp=content if holder == "a.jpg" else b"")
        if holder.endswith("xmp"):
            self.photo.with_name(holder).write_bytes(content)

    @precondition(lambda self: self.sidecar.exists())
    @rule(face=faces, how=st.sampled_from(["name", "Unknown", "Ignored", "resize", "delete"]))
    def edit(self, face, how):
        tree, items = self.items()
        item = items.get(face)
        if item is None and how == "name":
            item = element(region(face, ""))
            field(tree, ".//m:RegionList/*").append(item)
        if item is None:
            return
        if how == "delete":
            item.getparent().remove(item)
            # A region that the person both drew and deleted leaves no trace.
            drawn = self.theirs.get(face) is not None
            self.theirs[face] = None
            if drawn:
                del self.theirs[face]
        elif how == "resize":
            field(item, ".//a:w").text = "0.15"
        else:
            field(item, "m:Name").text = self.new_name() if how == "name" else how
        if how != "delete":
            self.theirs[face] = summary(item)
        tree.write(self.sidecar)

    @precondition(lambda self: self.sidecar.exists())
    @rule()
    def save_without_descriptions(self):
        tree, items = self.items()
        for item in items.values():
            etree.strip_elements(item, f"{{{SPACES['m']}}}Description")
        tree.write(self.sidecar)

    @precondition(lambda self: self.sidecar.exists())
    @rule(rating=st.sampled_from(["5", None]))
    def rate(self, rating):
        tree, _ = self.items()
        for strip in (etree.strip_elements, etree.strip_attributes):
            strip(tree, f"{{{SPACES['xmp']}}}Rating")
        if rating:
            field(tree, ".//rdf:Description").set(f"{{{SPACES['xmp']}}}Rating", rating)
        self.rating = rating
        tree.write(self.sidecar)

    @precondition(lambda self: self.sidecar.exists())
    @rule()
    def strip_the_originals(self):
        Image.new("L", SIZE).save(self.photo)
        self.photo.with_name("a.xmp").unlink(missing_ok=True)

    @rule(
        names=st.permutations([*PEOPLE, "", ""]),
        people=st.sampled_from([PEOPLE, PEOPLE[:1], PEOPLE[1:]]),
    )
    def run(self, names, people):
        pairs = zip(names, BOXES, strict=False)
        verdicts = [Verdict(Region.around(name, box, SIZE)) for name, box in pairs]
        pixels = self.photo.read_bytes()
        update_sidecar(str(self.photo), verdicts, people)
        assert not update_sidecar(str(self.photo), verdicts, people)
        assert self.photo.read_bytes() == pixels
        if self.sidecar.exists():
            self.check_the_sidecar(names, people)
        words = said_about(str(self.photo), BOXES, SIZE)
        assert {face: said.name for face, said in words.items() if said.name} == {
            face: what[0]
            for face, what in self.theirs.items()
            if what and what[1] == "Face" and what[0] not in ("Unknown", "Ignored")
        }

    def check_the_sidecar(self, names, people):
        tree, items = self.items()
        shown = {face: summary(item) for face, item in items.items()}
        assert {face: shown.get(face) for face in self.theirs} == self.theirs
        ratings = tree.xpath("//@xmp:Rating | //xmp:Rating/text()", namespaces=SPACES)
        assert ratings == ([self.rating] if self.rating else [])
        for face in shown.keys() - self.theirs.keys():
            assert shown[face][0] in PEOPLE, "a deleted name came back"
            assert shown[face][0] == names[face] or shown[face][0] not in people


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=40, stateful_step_count=16)
