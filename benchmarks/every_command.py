"""Every command and the Python API, on a small gallery and on one ten times the size."""

import kfda_face
from benchmarks.measure import KFDA, heading, row, run, timed
from benchmarks.scale import write_set


def times(faces, scratch):
    """Return the seconds for each task on one gallery."""
    model, photo = scratch / "model.kfda", faces / "p0/0.pgm"
    on_model = {
        "train": (faces, "--force"),
        "identify": (photo,),
        "verify": ("p0", photo),
        "info": (),
        "forget": ("p0",),
        "enroll": ("p0", faces / "p0"),
        "rename": ("p1", "renamed"),
    }
    on_faces = {
        "evaluate": (),
        "audit": (),
        "group": (),
        "tune": ("--output", scratch / "tuned.toml", "--force"),
    }
    found = {
        f"`kfda {c}`": run(KFDA, c, *rest, "--model", model).seconds for c, rest in on_model.items()
    }
    found |= {f"`kfda {c}`": run(KFDA, c, faces, *rest).seconds for c, rest in on_faces.items()}
    found["`kfda evaluate --report`"] = run(
        KFDA, "evaluate", faces, "--report", scratch / "r"
    ).seconds
    found["`kfda compare`"] = run(KFDA, "compare", photo, photo, allowed=(0, 1)).seconds
    found["`embed()`, every face"] = timed(lambda: kfda_face.embed(faces, model))
    identifier = kfda_face.Identifier(model)
    found["`train()`"] = timed(lambda: kfda_face.train(faces, None))
    found["`Identifier`, one face"] = timed(lambda: list(identifier(photo)), 21)
    found["`Identifier`, every face"] = timed(lambda: list(identifier(faces)))
    return found


def main(data, scratch):
    """Print both columns."""
    small, large = (times(write_set(data, scratch / str(n), [10] * n), scratch) for n in (30, 300))
    heading("Every command", "Task", "300 photos", "3,000 photos")
    for task in small:
        row(task, f"{small[task]:.2g} s", f"{large[task]:.3g} s")
