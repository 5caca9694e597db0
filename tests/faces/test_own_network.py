"""A user's own ONNX network, here a small generated one, through the commands."""

import hashlib
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import kfda_face
from kfda_face import KfdaError
from kfda_face.faces.descriptors.sface import WEIGHTS, aligned_crop
from kfda_face.faces.face import Detection, Pose
from kfda_face.media.pictures import Picture
from kfda_face.settings.auto import load_settings
from tests.generated import crowd, face, portrait, write_people


def write_network(path, shape=("N", 3, 112, 112), outputs=512, seed=0):
    """Write a random projection of the face's 8x8 blocks, and return its matrix."""
    matrix = np.random.default_rng(seed).normal(size=(3 * 14 * 14, outputs)).astype(np.float32)
    order = [0, 3, 1, 2] if shape[-1] == 3 else [0, 1, 2, 3]
    nodes = [
        helper.make_node("Transpose", ["input.1"], ["planes"], perm=order),
        helper.make_node(
            "AveragePool", ["planes"], ["blocks"], kernel_shape=[8, 8], strides=[8, 8]
        ),
        helper.make_node("Flatten", ["blocks"], ["row"]),
        helper.make_node("MatMul", ["row", "matrix"], ["vector"]),
    ]
    graph = helper.make_graph(
        nodes,
        "own",
        [helper.make_tensor_value_info("input.1", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("vector", TensorProto.FLOAT, [1, outputs])],
        [numpy_helper.from_array(matrix, "matrix")],
    )
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path
    )
    return matrix


def vector_of(**settings):
    picture = Picture(portrait(0, 0))
    detection = Detection.at(Pose(150, 125, 70), picture.size)
    (found,) = load_settings(**settings).describer.describe(picture, [detection])
    return found.vector, aligned_crop(picture, detection)


@pytest.mark.parametrize("shape", [("N", 3, 112, 112), (1, 112, 112, 3)])
def test_the_input_is_prepared_as_the_settings_say(shape):
    matrix = write_network("own.onnx", shape)
    vector, crop = vector_of(network="own.onnx", channels="bgr", pixel_mean=100, pixel_scale=50)
    planes = ((crop[..., ::-1] - 100.0) / 50).transpose(2, 0, 1)
    expected = planes.reshape(3, 14, 8, 14, 8).mean(axis=(2, 4)).ravel() @ matrix
    assert vector == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_sface_as_an_own_network_gives_sfaces_vectors(weights):
    own, _ = vector_of(network=WEIGHTS.path, pixel_mean=0, pixel_scale=1)
    assert own @ vector_of(config="photos")[0] > 0.98


def test_a_network_is_tuned_and_then_works_in_every_command(kfda, weights, faces, probes):
    Path("net").mkdir()
    write_network("net/own.onnx")
    Path("net/own.toml").write_text('network = "own.onnx"\nfind_faces = "never"')
    for command in (["train"], ["group"], ["evaluate", "--protocol", "open-set:3"]):
        assert "kfda tune" in kfda(*command, faces, "--config", "net/own.toml", status=2).stderr
    assert kfda_face.evaluate(faces, "net/own.toml")[0].accuracy == 1

    for person, photo in np.ndindex(40, 4):
        Path(f"others/{person}").mkdir(parents=True, exist_ok=True)
        face(100 + person, photo).save(f"others/{person}/{photo}.png")
    kfda("tune", "others", "--config", "net/own.toml", "--folds", 2)
    assert "length=512" in tomllib.loads(Path("tuned.toml").read_text())["statistics"]
    kfda("train", faces, "--config", "tuned.toml")
    names = [record["name"] for record in kfda.json("identify", probes)]
    assert names == [name for name in crowd(8, 2) for _ in range(2)] + [None] * 4
    photos = [faces / name for name in ("p0/0.png", "p0/1.png", "p1/0.png")]
    assert kfda_face.compare(photos[0], photos[1], config="tuned.toml").status == "same"
    assert kfda_face.compare(photos[0], photos[2], config="tuned.toml").status == "different"
    kfda("group", faces, "--config", "tuned.toml")
    kfda("audit", faces, "--config", "tuned.toml")
    kfda("enroll", "p8", probes / "p8")

    kfda_face.write_report("r", kfda_face.evaluate(probes, model="model.kfda"), details=False)
    sha256 = hashlib.sha256(Path("net/own.onnx").read_bytes()).hexdigest()
    assert sha256 in json.loads(Path("r/run.json").read_text())["weights"].values()
    with pytest.raises(KfdaError, match="kfda tune"):
        kfda_face.train(faces, None, config="tuned.toml", pixel_mean=0)

    write_network("net/own.onnx", seed=1)
    assert "not the file" in kfda("identify", probes, status=2).stderr
    shutil.rmtree("net")
    assert "no network file" in kfda("identify", probes, status=2).stderr
    kfda("forget", "p0")  # Only new photos need the network.


def test_too_few_people_cannot_tune_a_network(weights):
    write_network("own.onnx")
    with pytest.raises(KfdaError, match="people"):
        kfda_face.tune(write_people(Path("f"), crowd(3, 6)), network="own.onnx", find_faces="never")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: write_network(path, (1, 3, 116, 116)), r"takes 1x3x116x116.*1x3x112x112"),
        (lambda path: write_network(path, outputs=2), "gives 1x2 numbers"),
        (lambda path: path.write_bytes(b"not a network"), "Cannot load .*own.onnx"),
        (lambda path: path.touch(), "Cannot load .*own.onnx"),
        (lambda path: None, "no network file"),
    ],
)
def test_unusable_networks_are_explained(faces, write, message):
    write(Path("own.onnx"))
    with pytest.raises(KfdaError, match=message):
        kfda_face.evaluate(faces, network="own.onnx")


def test_edited_statistics_are_explained():
    with pytest.raises(KfdaError, match="kfda tune"):
        load_settings(network="own.onnx", statistics="distance=near")


def test_rows_name_a_network_by_its_file_or_if_need_be_its_path(faces):
    files = ["a/model.onnx", "b/model.onnx", "b/other.onnx"]
    for seed, file in enumerate(files):
        Path(file).parent.mkdir(exist_ok=True)
        write_network(file, outputs=16, seed=seed)
    results = kfda_face.evaluate(faces, vary={"network": files}, find_faces="never", repeats=1)
    named = [result.to_mapping()["changes"]["network"] for result in results]
    assert named == [*(str(Path(file).absolute()) for file in files[:2]), "other.onnx"]
    assert [result.config.count("network=") for result in results] == [1, 1, 1]
