"""A tagged photo of two people is two samples, in every feature."""

from pathlib import Path

import pytest

from tests.album.scenes import PEOPLE, photo

SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:a="http://ns.adobe.com/xmp/sType/Area#"><m:Regions rdf:parseType="Resource"><m:RegionList>
<rdf:Bag>{}</rdf:Bag></m:RegionList></m:Regions></rdf:Description></rdf:RDF></x:xmpmeta>"""
REGION = """<rdf:li><rdf:Description m:Name="{}" m:Type="Face">
<m:Area a:x="{}" a:y=".39" a:w=".24" a:h=".4"/></rdf:Description></rdf:li>"""


@pytest.fixture
def couple(orl, weights):
    regions = REGION.format("alice", 0.24) + REGION.format("bob", 0.74)
    for n in range(1, 5):
        path = photo(orl, f"2019/IMG_{n}.jpg", f"{PEOPLE['alice']}/{n}", f"{PEOPLE['bob']}/{n}")
        Path(f"{path}.xmp").write_text(SIDECAR.format(regions))
    return "2019"


def test_a_degraded_probe_is_still_the_tagged_face(kfda, couple):
    results = kfda.json("evaluate", couple, "--protocol", "first:2", "--degrade", "noise=1")
    assert [result["accuracy"] for result in results] == [1, 1]
    assert results[0]["duplicates"] == []


def test_the_audit_finds_nothing_wrong_with_two_names_in_a_photo(kfda, couple):
    assert kfda.json("audit", couple) == []
