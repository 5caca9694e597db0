"""What photo libraries do to XMP, done with their own parsers: ExifTool and Exiv2."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from tests.awkward import TURNS
from tests.conftest import needs

LEFT, RIGHT = (0.24, 0.39, 0.24, 0.4), (0.74, 0.39, 0.24, 0.4)
"""Where the two faces of a scene are."""
REGION_LIST = "Xmp.mwg-rs.Regions/mwg-rs:RegionList"
LIGHTROOM = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<!-- mine --><rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"
 xmp:Label="two&#10;lines" xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
 xmlns:a="http://ns.adobe.com/xmp/sType/Area#"><m:Regions><rdf:Description><m:RegionList><rdf:Seq>
<rdf:li><rdf:Description m:Name="Zoë" m:Type="Face"><m:Area a:x=".24" a:y=".39" a:w=".24" a:h=".4"/>
</rdf:Description></rdf:li>
<rdf:li><rdf:Description m:Name="Rex" m:Type="Pet"><m:Area a:x=".5" a:y=".9" a:w=".1" a:h=".1"/>
</rdf:Description></rdf:li>
</rdf:Seq></m:RegionList></rdf:Description></m:Regions></rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


def exiftool(*arguments):
    needs(shutil.which("exiftool"), "ExifTool")
    command = ["exiftool", "-overwrite_original", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, check=True)
    return json.loads(done.stdout) if "-json" in arguments else None


def exiv2(path):
    """Return a file's metadata by key, as digiKam's parser gives it, which must not complain."""
    needs(shutil.which("exiv2"), "Exiv2")
    done = subprocess.run(["exiv2", "-PEIXkv", path], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    lines = (line.partition(" ") for line in done.stdout.splitlines())
    return {key: value.strip() for key, _, value in lines}


def names_in_digikam(path):
    """Return the MWG names up to the first region that has none."""
    fields = exiv2(path)
    names = (fields.get(f"{REGION_LIST}[{n}]/mwg-rs:Name") for n in itertools.count(1))
    return sorted(itertools.takewhile(bool, names))


def save_in_digikam(path, size=(320, 240)):
    """Rewrite every face through Exiv2 as digiKam does: in both forms, rounded, and bare."""
    commands = ["del Xmp.mwg-rs.Regions", "del Xmp.MP.RegionInfo", "set Xmp.digiKam.ColorLabel 0"]
    old = (key for key in exiv2(path) if key.startswith(("Xmp.mwg-rs.", "Xmp.MP.")))
    commands += [f"del {key}" for key in old]
    microsoft = "Xmp.MP.RegionInfo/MPRI:Regions"
    commands += [f"set {key} XmpText type=Bag" for key in (REGION_LIST, microsoft)]
    frame = "Xmp.mwg-rs.Regions/mwg-rs:AppliedToDimensions"
    commands += [f"set {frame}/stDim:{key} {side}" for key, side in zip("wh", size, strict=True)]
    for n, region in enumerate(regions_in(path)[0]["RegionList"], 1):
        x, y, w, h = (
            int(region["Area"][key] * side) / side
            for key, side in zip("XYWH", size * 2, strict=True)
        )
        fields = {"Name": region["Name"], "Type": "Face"}
        fields |= {f"Area/stArea:{k}": v for k, v in zip("xywh", (x, y, w, h), strict=True)}
        commands += [f"set {REGION_LIST}[{n}]/mwg-rs:{key} {v}" for key, v in fields.items()]
        commands += [
            f"set {microsoft}[{n}]/MPReg:PersonDisplayName {region['Name']}",
            f"set {microsoft}[{n}]/MPReg:Rectangle {x - w / 2}, {y - h / 2}, {w}, {h}",
        ]
    subprocess.run(["exiv2", *(f"-M{command}" for command in commands), path], check=True)


def edit_regions(path, change):
    """Have ExifTool write the list of regions again, after `change` has altered it."""
    (info,) = regions_in(path)
    change(info["RegionList"])
    exiftool(f"-RegionInfo={_structure(info)}", path)


def _structure(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}={_structure(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_structure, value)) + "]"
    return str(value).replace(",", "|,")


def mwg(**faces):
    listed = (
        "{{Name={},Type=Face,Area={{X={},Y={},W={},H={},Unit=normalized}}}}".format(name, *area)
        for name, area in faces.items()
    )
    return f"-RegionInfo={{RegionList=[{','.join(listed)}]}}"


def regions_in(*paths):
    return [record["RegionInfo"] for record in exiftool("-json", "-struct", *paths)]


def names_in(path):
    return sorted(one["Name"] for one in regions_in(path)[0]["RegionList"] if "Name" in one)


def stored_area(box, size, orientation):
    """Find where a box is in the stored picture by turning a drawing of it."""
    mask = Image.new("L", size)
    mask.paste(255, (*box[:2], box[0] + box[2], box[1] + box[3]))
    mask = mask.transpose(TURNS[orientation]) if orientation in TURNS else mask
    x0, y0, x1, y1 = np.divide(mask.getbbox(), mask.size * 2)
    return ((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0), mask.size


def tag(path, **faces):
    """Write a sidecar as a person's library would."""
    items = "".join(
        '<rdf:li m:Name="{}"><m:Area a:x="{}" a:y="{}" a:w="{}" a:h="{}"/></rdf:li>'.format(n, *a)
        for n, a in faces.items()
    )
    start, end = LIGHTROOM.index("<rdf:li>"), LIGHTROOM.index("</rdf:Seq>")
    Path(f"{path}.xmp").write_text(LIGHTROOM[:start] + items + LIGHTROOM[end:])
