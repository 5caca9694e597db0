"""Lay out the demo: make_demo.py ORL_DIR OUT_DIR.

OUT_DIR/faces gets seven photos each of 30 people. OUT_DIR/new gets other photos of four of them,
and one of a stranger.
"""

import shutil
import sys
from pathlib import Path

if __name__ == "__main__":
    orl, out = map(Path, sys.argv[1:])
    copies = {f"faces/s{p}/{n}.pgm": f"s{p}/{n}.pgm" for p in range(1, 31) for n in range(1, 8)}
    copies |= {f"new/s{p}.pgm": f"s{p}/10.pgm" for p in (2, 7, 13, 22)}
    copies |= {"new/stranger.pgm": "s35/1.pgm"}
    for target, source in copies.items():
        (out / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(orl / source, out / target)
