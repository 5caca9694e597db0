"""OpenCV's FaceDetectorYN and FaceRecognizerSF, as a careful user would script them.

    opencv_peer.py train FACES MODEL
    opencv_peer.py identify MODEL FILE_OR_FOLDER...
    opencv_peer.py loop MODEL FILE_OR_FOLDER...

It has kfda's weights, searches at the same reduction for the same smallest face, and gives each
core a thread; `loop` is the plain loop, which leaves threads to OpenCV.
The confidence of 0.9 and the cosine of 0.363 are those of OpenCV's tutorial.
"""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

WEIGHTS = Path(os.environ["KFDA_WEIGHTS"])
DETECTOR = WEIGHTS / "face_detection_yunet_2023mar.onnx"
RECOGNISER = WEIGHTS / "face_recognition_sface_2021dec_int8bq.onnx"
_own = threading.local()


def repair(target):
    """Write SFace without the weights among its inputs, which OpenCV 5 refuses."""
    import onnx

    model = onnx.load(RECOGNISER)
    del model.graph.input[1:]
    onnx.save(model, target)


def read(path):
    """Return BGR pixels. OpenCV cannot read HEIC."""
    if path.suffix != ".heic":
        return cv2.imread(str(path))
    import pillow_heif

    return np.asarray(pillow_heif.open_heif(path, bgr_mode=True))


def faces_in(path, model):
    """Return each face's box and unit vector, the one nearest the centre first."""
    if not hasattr(_own, "detector"):
        _own.detector = cv2.FaceDetectorYN.create(str(DETECTOR), "", (320, 320))
        _own.recogniser = cv2.FaceRecognizerSF.create(f"{model}.onnx", "")
    image = read(path)
    scale = 17 / max(24, max(image.shape) / 100)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    _own.detector.setInputSize(small.shape[1::-1])
    found, faces = _own.detector.detect(small)[1], []
    for face in () if found is None else found / scale:
        vector = _own.recogniser.feature(_own.recogniser.alignCrop(image, face))[0]
        faces.append((face[:4], vector / np.linalg.norm(vector)))
    middle = np.divide(image.shape[1::-1], 2)
    return sorted(faces, key=lambda face: np.linalg.norm(face[0][:2] + face[0][2:] / 2 - middle))


def scan(paths, model, threads=True):
    """Give each photo a core, or else all the cores to each photo in turn."""
    if len(paths) == 1 or not threads:
        return [faces_in(path, model) for path in paths]
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda path: faces_in(path, model), paths))


def train(faces, model):
    """Keep the central face of each photo in a folder of people's folders."""
    repair(f"{model}.onnx")
    paths = sorted(Path(faces).glob("*/*"))
    known = [
        (p.parent.name, found[0][1])
        for p, found in zip(paths, scan(paths, model), strict=True)
        if found
    ]
    np.savez(f"{model}.npz", *zip(*known, strict=True))


def identify(model, *given, threads=True):
    """Print a JSON line for each face, with the nearest known photo's name."""
    names, known = np.load(f"{model}.npz").values()
    paths = [p for each in map(Path, given) for p in sorted(each.rglob("*.*")) or [each]]
    for path, faces in zip(paths, scan(paths, model, threads), strict=True):
        record = {
            "file": str(path),
            "status": "no_face",
            "score": None,
            "candidates": [],
            "box": None,
        }
        for box, vector in faces:
            cosines = known @ vector
            status = "known" if cosines.max() >= 0.363 else "unknown"
            answer = {"status": status, "score": float(cosines.max()), "box": box.tolist()}
            print(json.dumps(record | answer | {"candidates": [{"name": names[cosines.argmax()]}]}))
        if not faces:
            print(json.dumps(record))


if __name__ == "__main__":
    verbs = {"train": train, "identify": identify, "loop": partial(identify, threads=False)}
    verbs[sys.argv[1]](*sys.argv[2:])
