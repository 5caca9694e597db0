"""kfda's accuracy under the standard protocols, through the command."""

import json

from benchmarks.measure import KFDA, heading, row, run

CLASSICS = (
    "thesis",
    "kfd",
    "ckfd",
    "kernel-rbf",
    "rbf",
    "kpca",
    "eigenfaces",
    "fisherfaces",
    "baseline",
)


def evaluate(faces, protocol, *configs, repeats=50):
    """Return the records of one `kfda evaluate`."""
    options = [part for config in configs for part in ("--config", config)]
    command = (KFDA, "evaluate", faces, "--protocol", protocol, "--repeats", repeats, *options)
    return json.loads(run(*command, "--format", "json").output)


def main(data, scratch):
    """Print rank-1 errors."""
    heading("Rank-1 error", "Data", "Protocol", "Config", "Error")
    for name, protocol, configs in (
        ("orl", "random:1", ["photos"]),
        ("orl", "random:2", ["gabor"]),
        ("orl", "random:5", ["gabor", *CLASSICS]),
        ("yalefaces", "random:1", ["photos"]),
        ("yalefaces", "random:3", ["gabor"]),
        ("CroppedYale", "random:5", ["gabor", "photos"]),
        ("CroppedYale", "lighting", ["gabor"]),
        ("lfw62", "random:10", ["gabor", "photos"]),
        ("cai/ORL_32x32.mat", f"splits:{data}/cai/ORL/2Train", ["gabor", "baseline"]),
        ("cai/ORL_32x32.mat", f"splits:{data}/cai/ORL/5Train", ["gabor", "baseline"]),
    ):
        for record in evaluate(data / name, protocol, *configs):
            error = f"{100 * (1 - record['accuracy']):.2f} ± {100 * record['accuracy_std']:.2f}%"
            subsets = [
                f"{s['subset']}: {100 * (1 - s['accuracy']):.1f}%" for s in record["subsets"] or ()
            ]
            shown = protocol.replace(f"{data}/", "")
            row(name, shown, record["config"], f"subset {', '.join(subsets)}" if subsets else error)
