"""Whole-process times on ORL's 400 faces, beside the peers."""

import sys

from benchmarks.measure import commands, heading, medians, row

TOOLS = ("kfda", "lbph", "fisherfaces", "eigenfaces", "scikit-learn")


def main(data, scratch):
    """Time training, one face and 400 faces."""
    faces = data / "orl"
    trains, identifies = zip(*(commands(t, faces, scratch / t) for t in TOOLS), strict=True)
    imports = (sys.executable, "-c", "import click, numpy, PIL.Image")
    training = medians(trains, 9)
    *one, bare = medians([*((*c, faces / "s1/1.pgm") for c in identifies), imports], 15)
    many = medians([(*command, faces) for command in identifies], 5)
    heading("ORL, whole process", "Tool", "Train on 400", "Identify one", "Identify 400")
    for index, tool in enumerate(TOOLS):
        cells = [
            f"{runs[index].seconds:.2f} s"
            + (f" ({runs[index].seconds / runs[0].seconds:.1f}x)" if index else "")
            + f", {runs[index].mib:.0f} MiB"
            for runs in (training, one, many)
        ]
        row(tool, *cells)
    row(
        "bare imports", "", f"{bare.seconds:.2f} s (kfda: {one[0].seconds / bare.seconds:.1f}x)", ""
    )
