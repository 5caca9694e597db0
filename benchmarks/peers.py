"""The other tools as a user would script them, each importing only what it needs.

    peers.py PEER train FACES MODEL
    peers.py PEER identify MODEL FILE_OR_FOLDER...

`identify` prints a JSON line for each file, with the fields that `kfda identify` has.
"""

import json
import pickle
import sys
from pathlib import Path

OPENCV = {
    "lbph": "LBPHFaceRecognizer",
    "fisherfaces": "FisherFaceRecognizer",
    "eigenfaces": "EigenFaceRecognizer",
}
SIZE = (92, 112)


def grey(path, size=SIZE):
    """Read with OpenCV. LFW's 250x250 frames get the usual central crop."""
    import cv2

    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    return cv2.resize(
        image[61:189, 73:177] if image.shape == (250, 250) else image,
        size,
        interpolation=cv2.INTER_AREA,
    )


def pixels(paths):
    """Read with Pillow into 48x56 rows, cropping LFW as `grey` does."""
    import numpy as np
    from PIL import Image

    def row(path):
        image = Image.open(path).convert("L")
        box = (73, 61, 177, 189) if image.size == (250, 250) else None
        return np.asarray(image.resize((48, 56), Image.Resampling.BILINEAR, box)).ravel() / 255

    return np.array([row(path) for path in paths])


def pipeline():
    """Return scikit-learn's kernel PCA and shrunk LDA."""
    from sklearn.decomposition import KernelPCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline

    kpca = KernelPCA(kernel="poly", degree=2, gamma=1, coef0=1)
    return make_pipeline(kpca, LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01))


def encoding(path):
    """Return face_recognition's encoding of the face nearest the centre, or None."""
    import face_recognition

    image = face_recognition.load_image_file(path)
    height, width = image.shape[:2]
    boxes = face_recognition.face_locations(image)
    boxes.sort(key=lambda box: abs(box[0] + box[2] - height) + abs(box[1] + box[3] - width))
    return face_recognition.face_encodings(image, boxes[:1])[0] if boxes else None


def encodings(paths):
    """Encode on all cores, unless there is only one photo."""
    from multiprocessing import Pool

    if len(paths) == 1:
        return [encoding(paths[0])]
    with Pool() as pool:
        return pool.map(encoding, paths)


def train(peer, faces, model):
    """Train on a folder of people's folders."""
    import numpy as np

    paths = sorted(Path(faces).glob("*/*"))
    names, labels = np.unique([path.parent.name for path in paths], return_inverse=True)
    if peer in OPENCV:
        import cv2

        recogniser = getattr(cv2.face, OPENCV[peer]).create()
        recogniser.train([grey(path) for path in paths], labels.astype(np.int32))
        for label, name in enumerate(names):
            recogniser.setLabelInfo(label, str(name))
        recogniser.write(f"{model}.yml")
    elif peer == "scikit-learn":
        Path(model).write_bytes(pickle.dumps(pipeline().fit(pixels(paths), names[labels])))
    else:
        pairs = zip(names[labels], encodings(paths), strict=True)
        Path(model).write_bytes(pickle.dumps([pair for pair in pairs if pair[1] is not None]))


def identify(peer, model, paths):
    """Yield (name, score, accepted by the tool's own default) for each path."""
    import numpy as np

    if peer in OPENCV:
        import cv2

        recogniser = getattr(cv2.face, OPENCV[peer]).create()
        recogniser.read(f"{model}.yml")
        for path in paths:
            label, distance = recogniser.predict(grey(path))
            yield recogniser.getLabelInfo(label), -distance, True
    elif peer == "scikit-learn":
        fitted = pickle.loads(Path(model).read_bytes())
        for scores in fitted.decision_function(pixels(paths)):
            yield fitted.classes_[scores.argmax()], scores.max(), True
    else:
        names, known = zip(*pickle.loads(Path(model).read_bytes()), strict=True)
        for vector in encodings(paths):
            if vector is None:
                yield None, None, False
            else:
                distances = np.linalg.norm(np.array(known) - vector, axis=1)
                yield names[distances.argmin()], -distances.min(), bool(distances.min() <= 0.6)


def main():
    """Run one command."""
    peer, verb, first, *rest = sys.argv[1:]
    if verb == "train":
        train(peer, first, *rest)
        return
    paths = [p for given in map(Path, rest) for p in sorted(given.glob("*/*")) or [given]]
    for path, (name, score, accepted) in zip(paths, identify(peer, first, paths), strict=True):
        record = {"file": str(path), "score": score, "candidates": [{"name": name}], "box": None}
        print(json.dumps(record | {"status": "known" if accepted else "unknown"}))


if __name__ == "__main__":
    main()
