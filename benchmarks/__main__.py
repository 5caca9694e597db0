"""Run the benchmarks: python -m benchmarks DATA [PART...]. datasets/README.md lays out DATA."""

import argparse
import os
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

PARTS = ("speed", "peers_table", "accuracy", "photos", "estimator", "every_command", "scale")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    arguments = parser.parse_args()
    if not (arguments.data / "orl").is_dir() or not set(arguments.parts) <= set(PARTS):
        parser.error(f"DATA must hold the folder orl, and the parts are: {', '.join(PARTS)}")
    # The peer's copy of dlib's weights serves both tools.
    models = Path(find_spec("face_recognition_models").origin).with_name("models")
    os.environ.setdefault("KFDA_WEIGHTS", str(models))
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            import_module(f"benchmarks.{part}").main(arguments.data.resolve(), Path(scratch))
