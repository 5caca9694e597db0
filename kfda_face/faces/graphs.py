"""Rewrite the makers' YuNet and SFace graphs so that they run fast on ONNX Runtime.

Both results take "pixels", (1, height, width, 3) uint8 RGB, as Pillow gives them.
"""

from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from kfda_face.base.arrays import Floats, Vectors

WIDE = 256
"""From this many input channels, a 1x1 convolution gains more from 8 bits than they cost."""
_HEAD = "bbox_head.multi_level_{}.{}"


class _Graph:
    """Collects nodes. An operand is the name of a value, or an array."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        planes = self("Transpose", "pixels", perm=[0, 3, 1, 2])
        self.image = self("Cast", planes, to=TensorProto.FLOAT)

    def __call__(self, operator: str, *operands: str | Vectors, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def scaled(self, value: str, factors: Floats) -> str:
        """Multiply each channel, as a convolution so that it stays in the fast memory layout."""
        return self("Conv", value, factors.reshape(-1, 1, 1, 1), group=len(factors))

    def serialised(self, opset: int, *outputs: str) -> bytes:
        """Return the model that gives these values."""
        pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, [1, "h", "w", 3])
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "prepared", [pixels], results, self.constants)
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
        )

    def _constant(self, array: Vectors) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


def yunet(path: Path) -> bytes:
    """Free YuNet's height and width, and run the four heads of each stride as one.

    The output is (1, 16, cells): the logits of cls and obj, then the box, then five landmarks.
    """
    original = onnx.load(path).graph
    graph = _Graph()
    stored = {each.name: numpy_helper.to_array(each) for each in original.initializer}
    first = original.node[0]
    stored[first.input[1]] = stored[first.input[1]][:, ::-1].copy()  # It was trained on BGR.
    first.input[0] = graph.image
    by_weights = {node.input[1]: node for node in original.node if node.op_type == "Conv"}
    heads = [by_weights[f"{_HEAD.format('cls', level)}.conv1.weight"] for level in range(3)]
    graph.nodes += takewhile(lambda node: node != heads[0], original.node)
    used = {name for node in graph.nodes for name in node.input}
    graph.constants += [numpy_helper.from_array(stored[n], n) for n in sorted(used & stored.keys())]

    def joined(level: int, part: str) -> Floats:
        names = (_HEAD.format(head, level) for head in ("cls", "obj", "bbox", "kps"))
        return np.concatenate([stored[f"{name}.{part}"] for name in names])

    outputs = []
    for level, head in enumerate(heads):
        pointwise = joined(level, "conv1.weight"), joined(level, "conv1.bias")
        depthwise = joined(level, "conv2.weight"), joined(level, "conv2.bias")
        value = graph("Conv", head.input[0], *pointwise)
        value = graph("Conv", value, *depthwise, group=16, pads=[1] * 4)
        outputs.append(graph("Reshape", value, np.array([1, 16, -1], np.int64)))
    return graph.serialised(11, graph("Concat", *outputs, axis=2))


def sface(path: Path) -> bytes:
    """Fold SFace's constants, replace its slow PRelu, and run its wide layers in 8 bits.

    prelu(x) = (1 - a) (relu(x) + x a / (1 - a)). The sum runs in the convolutions' own layout,
    and the factor 1 - a moves into the next layer's weights. The output is (1, 128).
    """
    original = onnx.load(path).graph
    graph = _Graph()
    stored = {each.name: numpy_helper.to_array(each) for each in original.initializer}
    value = graph("Sub", graph.image, stored["scalar_op1"])
    carried = np.repeat(stored["scalar_op2"], 3)  # A factor on each channel, still to be applied.
    for node in (node for node in original.node if node.op_type == "Conv"):
        layer = node.output[0].removesuffix("_conv2d")
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        gain, bias = _batch_norm(stored, f"{layer}_batchnorm", 1e-3)
        filters = _dequantised(stored, f"{layer}_conv2d_weight") * gain.reshape(-1, 1, 1, 1)
        filters *= carried.reshape(attributes["group"], -1, 1, 1)
        if filters.shape[1] >= WIDE:
            value = _in_eight_bits(graph, value, filters[:, :, 0, 0], bias)
        else:
            value = graph("Conv", value, filters, bias, **attributes)
        slope = stored[f"{layer}_relu_gamma"].ravel()
        carried = 1 - slope
        value = graph("Add", graph.scaled(value, slope / carried), graph("Relu", value))
    return graph.serialised(17, _embedding(graph, stored, value, carried))


def _in_eight_bits(graph: _Graph, value: str, weights: Floats, bias: Floats) -> str:
    """Apply (outputs, inputs) weights at each pixel. Each image is scaled to 8 bits on its own."""
    scales = np.abs(weights).max(axis=1) / 64  # A bit to spare: more overflows on some processors.
    steps = np.rint(weights.T / scales).astype(np.int8, order="C")
    pixels = graph("Transpose", value, perm=[0, 2, 3, 1])
    product = graph(
        "DynamicQuantizeMatMul", pixels, steps, scales, "", bias, domain="com.microsoft"
    )
    # A single convolution brings the product back into the fast layout in one pass.
    return graph.scaled(graph("Transpose", product, perm=[0, 3, 1, 2]), np.ones_like(bias))


def _embedding(graph: _Graph, stored: dict[str, Vectors], value: str, carried: Floats) -> str:
    """Add the last layer. It stays in the maker's 8-bit blocks, a quarter of the memory to read."""
    (gain, shift), (last_gain, last_shift) = (_batch_norm(stored, n, 2e-5) for n in ("bn1", "fc1"))
    weights = _dequantised(stored, "pre_fc1_weight")
    outputs, inputs = weights.shape
    bias = weights @ np.repeat(shift, inputs // len(shift)) + _dequantised(stored, "pre_fc1_bias")
    scales = stored["pre_fc1_weight_scales"] * last_gain[:, None]
    steps, zeros = (
        (stored[f"pre_fc1_weight_{part}"].astype(np.int16) + 128).astype(np.uint8)
        for part in ("quantized", "zero_point")
    )
    product = graph(
        "MatMulNBits",
        graph("Flatten", graph.scaled(value, gain * carried)),
        steps.reshape(*scales.shape, -1),
        scales,
        zeros,
        domain="com.microsoft",
        K=inputs,
        N=outputs,
        bits=8,
        block_size=inputs // scales.shape[1],
        accuracy_level=4,
    )
    return graph("Add", product, bias * last_gain + last_shift)


def _batch_norm(stored: dict[str, Vectors], name: str, epsilon: float) -> tuple[Floats, Floats]:
    """Return the gain and shift of gamma (x - mean) / sqrt(variance + epsilon) + beta."""
    gain = stored[f"{name}_gamma"] / np.sqrt(stored[f"{name}_moving_var"] + np.float32(epsilon))
    return gain, stored[f"{name}_beta"] - gain * stored[f"{name}_moving_mean"]


def _dequantised(stored: dict[str, Vectors], name: str) -> Floats:
    """Return (steps - zero) scale, where blocks along the last axis share a zero and a scale."""
    if name in stored:
        return stored[name]
    steps, scales, zeros = (
        stored[f"{name}_{part}"] for part in ("quantized", "scales", "zero_point")
    )
    blocks = steps.reshape(*scales.shape, -1).astype(np.float32)
    return np.asarray((blocks - zeros[..., None]) * scales[..., None]).reshape(
        stored[f"{name}_shape"]
    )
