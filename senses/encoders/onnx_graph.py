"""An encoder's weights as an ONNX graph, in float32 or with 8-bit matrix products.

The graph maps `pieces` and `casings` (texts, n) to states (texts * n, layers * width). No scale
is shared between pieces, so a text's states don't depend on the texts beside it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from senses.encoders.checkpoints import CASINGS
from senses.runtime.arrays import Array

# Weights use 7 bits of their 8: without VNNI, x86 saturates on larger products.
_LARGEST_WEIGHT = 63
_MIDDLE = np.array(128, np.uint8)
_HEADROOM = 1.1  # for values beyond those that calibration saw
# GELU is never below -0.17, so a few steps are enough for its negative values.
_GELU_FLOOR, _GELU_ZERO = 0.17, 16


class Spread(NamedTuple):
    """Each dimension's mean and greatest distance from it, at the input of a matrix product."""

    mean: Array
    reach: Array

    def steps(self) -> Array:
        """Give each dimension the size of one 8-bit step.

        A few dimensions reach ten times as far as the rest. The square root shares that burden
        between activations and weights, as in SmoothQuant (Xiao et al. 2023).
        """
        shape = np.sqrt(np.maximum(self.reach, np.median(self.reach)))
        return np.asarray(shape * shape.max() * _HEADROOM / 127, np.float32)


class _States(NamedTuple):
    """A node whose values stand for `values * steps + mean`."""

    node: str
    steps: Array | None = None
    mean: Array | None = None


class FloatGraph:
    """Uses only operators that the CUDA provider has long had."""

    _OPERATOR_SET = 17

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Array]) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.inputs_of_products: dict[str, str] = {}

    def layers(self, numbers: Sequence[int]) -> str:
        """Add the whole encoder, and return the node that joins those layers' outputs."""
        width = self._config["hidden_size"]
        shape = self._node("Shape", "pieces")
        by_text = self._node("Concat", shape, np.array([width]), axis=0)
        states, outputs = self._embeddings(), []
        for number in range(max(numbers)):
            layer = f"encoder.layer.{number}"
            states = self._attention(states, layer, by_text)
            wide = self._product(states, f"{layer}.intermediate.dense")
            narrow = self._narrowed(self._fused("Gelu", wide), f"{layer}.output.dense", states)
            reader = f"encoder.layer.{number + 1}.attention.self.query"
            states = self._norm(narrow, f"{layer}.output.LayerNorm", reader)
            outputs.append(states)
        chosen = [self._plain(outputs[number - 1]) for number in numbers]
        return chosen[0] if len(chosen) == 1 else self._node("Concat", *chosen, axis=1)

    def model(self, outputs: Sequence[str]) -> bytes:
        from onnx import TensorProto, helper

        describe = helper.make_tensor_value_info
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [describe(name, TensorProto.INT64, ["texts", "n"]) for name in ("pieces", "casings")],
            [describe(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        operators = [
            helper.make_opsetid("", self._OPERATOR_SET),
            helper.make_opsetid("com.microsoft", 1),
        ]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        return bytes(model.SerializeToString())

    def _embeddings(self) -> _States:
        from onnx import TensorProto

        table = self._weights["embeddings.word_embeddings.weight"].astype(np.float16)
        pieces = self._node("Cast", self._node("Gather", table, "pieces"), to=TensorProto.FLOAT)
        positions = self._node(
            "Slice",
            self._weights["embeddings.position_embeddings.weight"],
            np.zeros(1, np.int64),
            self._node("Shape", "pieces", start=1),
        )
        casings = self._node("Gather", self._weights[CASINGS], "casings")
        total = self._node("Add", self._node("Add", pieces, casings), positions)
        reader = "encoder.layer.0.attention.self.query"
        return self._norm(self._node("Flatten", total, axis=2), "embeddings.LayerNorm", reader)

    def _attention(self, states: _States, layer: str, by_text: str) -> _States:
        output = f"{layer}.attention.output.dense"
        # Attention averages the values, so they can be in the next product's units already.
        units = self._units(output)
        heads = [
            self._product(states, f"{layer}.attention.self.query"),
            self._product(states, f"{layer}.attention.self.key"),
            self._product(states, f"{layer}.attention.self.value", *units),
        ]
        by_head = [self._node("Reshape", head, by_text) for head in heads]
        mixed = self._mixed(by_head, self._config["num_attention_heads"])
        by_piece = np.array([-1, self._config["hidden_size"]])
        mixed_states = _States(self._node("Reshape", mixed, by_piece), *units)
        shift = None if states.mean is None else -states.mean
        total = self._node(
            "Add", self._product(mixed_states, output, None, shift), self._scaled(states)
        )
        reader = f"{layer}.intermediate.dense"
        return self._norm(total, f"{layer}.attention.output.LayerNorm", reader)

    def _mixed(self, inputs: Sequence[str], heads: int) -> str:
        return self._fused("MultiHeadAttention", *inputs, num_heads=heads)

    def _norm(self, total: str, name: str, reader: str) -> _States:
        """Normalise, straight into the units of the product `reader`."""
        scale, bias = self._layer(name)
        steps, mean = self._units(reader)
        if steps is not None:
            scale, bias = scale / steps, (bias - mean) / steps
        epsilon = self._config["layer_norm_eps"]
        node = self._node("LayerNormalization", total, scale, bias, epsilon=epsilon)
        return _States(node, steps, mean)

    def _units(self, product: str) -> tuple[Array | None, Array | None]:
        return None, None

    def _product(
        self, states: _States, name: str, steps: Array | None = None, mean: Array | None = None
    ) -> str:
        """Apply a linear layer, giving `(result - mean) / steps`."""
        self.inputs_of_products[name] = states.node
        return self._node("Gemm", states.node, *self._layer(name), transB=1)

    def _narrowed(self, wide: str, name: str, residual: _States) -> str:
        return self._node("Add", self._product(_States(wide), name), residual.node)

    def _scaled(self, states: _States) -> str:
        return states.node if states.steps is None else self._node("Mul", states.node, states.steps)

    def _plain(self, states: _States) -> str:
        scaled = self._scaled(states)
        return scaled if states.mean is None else self._node("Add", scaled, states.mean)

    def _layer(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"constant{len(self._constants)}"
                self._constants.append(numpy_helper.from_array(np.array(value, order="C"), name))
                value = name
            names.append(value)
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _fused(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self._node(operator, *inputs, domain="com.microsoft", **attributes)


class IntegerGraph(FloatGraph):
    """Rounds each product's input in fixed steps, but GELU's output in steps of each piece's own."""

    _OPERATOR_SET = 23

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Array], spreads: Mapping[str, Spread]
    ) -> None:
        super().__init__(config, weights)
        self._spreads = spreads
        self._rounded: dict[str, str] = {}

    def _mixed(self, inputs: Sequence[str], heads: int) -> str:
        # A quarter quicker than MultiHeadAttention.
        return self._node("Attention", *inputs, q_num_heads=heads, kv_num_heads=heads)

    def _units(self, product: str) -> tuple[Array | None, Array | None]:
        spread = self._spreads.get(product)
        return (spread.steps(), spread.mean) if spread else (None, None)

    def _product(
        self, states: _States, name: str, steps: Array | None = None, mean: Array | None = None
    ) -> str:
        matrix, bias = self._layer(name)
        bias = bias + _applied(matrix, states.mean) - (0 if mean is None else mean)
        matrix = matrix * states.steps
        if steps is not None:
            matrix, bias = matrix / steps[:, None], bias / steps
        one = np.array(1, np.float32)
        if states.node not in self._rounded:
            self._rounded[states.node] = self._node("QuantizeLinear", states.node, one, _MIDDLE)
        rounded, scales = _rounded(matrix)
        inputs = (self._rounded[states.node], rounded.T, one, scales, _MIDDLE, "", bias)
        return self._fused("MatMulIntegerToFloat", *inputs)

    def _narrowed(self, wide: str, name: str, residual: _States) -> str:
        from onnx import numpy_helper

        matrix, bias = self._layer(name)
        rounded, scales = _rounded(matrix)
        # The weights' rounding errors no longer add up over the mean input.
        bias = bias + _applied(matrix - rounded * scales[:, None], self._spreads[name].mean)
        zero = np.array(_GELU_ZERO, np.uint8)
        highest = self._node("ReduceMax", wide, np.array([1]), keepdims=0)
        steps = self._node(
            "Max",
            self._node("Div", highest, np.array(255 - _GELU_ZERO, np.float32)),
            np.array(_GELU_FLOOR / _GELU_ZERO, np.float32),
        )
        zeros = self._node(
            "ConstantOfShape", self._node("Shape", steps), value=numpy_helper.from_array(zero[None])
        )
        integers = self._node("QuantizeLinear", wide, steps, zeros, axis=0)
        one = np.array(1, np.float32)
        narrow = self._fused("MatMulIntegerToFloat", integers, rounded.T, one, scales, zero)
        narrow = self._node("Mul", narrow, self._node("Unsqueeze", steps, np.array([1])))
        return self._node("Add", narrow, self._plain(residual._replace(mean=residual.mean + bias)))


def probe() -> bytes:
    """Build the smallest of graphs, with which to try a device."""
    from onnx import TensorProto

    graph = FloatGraph({}, {})
    return graph.model([graph._node("Cast", "pieces", to=TensorProto.FLOAT)])


def _rounded(matrix: Array) -> tuple[Array, Array]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
    return np.round(matrix / scales[:, None]).astype(np.int8), scales


def _applied(matrix: Array, vector: Array | None) -> Array:
    return np.asarray((matrix * vector).sum(axis=1))  # BLAS would vary with its threads
