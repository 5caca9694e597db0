"""Run the benchmarks: python -m benchmarks DATA [PART...]. datasets/README.md lays out DATA."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

PARTS = (
    "speed",
    "photo_speed",
    "peers_table",
    "accuracy",
    "photos",
    "hard_photos",
    "galleries",
    "people",
    "answers",
    "many_answers",
    "review_effort",
    "review_scale",
    "album",
    "tags",
    "sweeps",
    "estimator",
    "every_command",
    "scale",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    arguments = parser.parse_args()
    if not (arguments.data / "orl").is_dir() or not set(arguments.parts) <= set(PARTS):
        parser.error(f"DATA must hold the folder orl, and the parts are: {', '.join(PARTS)}")
    os.environ.setdefault("KFDA_WEIGHTS", str(Path(__file__).parent.parent / "datasets/weights"))
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            import_module(f"benchmarks.{part}").main(arguments.data.resolve(), Path(scratch))
