"""An encoder's weights as an int8 ONNX graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from senses.runtime.arrays import Array

# Weights use 7 bits of their 8: without VNNI, x86 saturates on larger products.
_LARGEST_WEIGHT = 63


class _Graph:
    def __init__(self, weights: Mapping[str, Array], epsilon: float) -> None:
        self.weights, self.epsilon = weights, epsilon
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(np.array(value, order="C"), name))
                value = name
            names.append(value)
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def fused(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.node(operator, *inputs, domain="com.microsoft", **attributes)

    def linear(self, states: str, name: str) -> str:
        matrix, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        rounded = np.round(matrix.T / scales).astype(np.int8)
        return self.fused("DynamicQuantizeMatMul", states, rounded, scales, "", bias)

    def add_and_norm(self, first: str, second: str, name: str) -> str:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        total = self.node("Add", first, second)
        return self.node("LayerNormalization", total, scale, bias, epsilon=self.epsilon)


def onnx_model(config: Mapping[str, Any], weights: Mapping[str, Array]) -> bytes:
    """Build a graph from the `pieces` (1, n) of one text to their states (1, n, width).

    Activations are scaled by the call, so one text a call keeps texts independent of each other.
    """
    from onnx import TensorProto, helper

    graph = _Graph(weights, config["layer_norm_eps"])
    positions = weights["embeddings.position_embeddings.weight"]
    pieces = weights["embeddings.word_embeddings.weight"].astype(np.float16)
    states = graph.add_and_norm(
        graph.node("Cast", graph.node("Gather", pieces, "pieces"), to=TensorProto.FLOAT),
        graph.node(
            "Slice", positions, np.zeros(1, np.int64), graph.node("Shape", "pieces", start=1)
        ),
        "embeddings.LayerNorm",
    )
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        heads = [
            graph.linear(states, f"{layer}.attention.self.{n}") for n in ("query", "key", "value")
        ]
        mixed = graph.fused("MultiHeadAttention", *heads, num_heads=config["num_attention_heads"])
        mixed = graph.linear(mixed, f"{layer}.attention.output.dense")
        states = graph.add_and_norm(mixed, states, f"{layer}.attention.output.LayerNorm")
        wide = graph.fused("Gelu", graph.linear(states, f"{layer}.intermediate.dense"))
        narrow = graph.linear(wide, f"{layer}.output.dense")
        states = graph.add_and_norm(narrow, states, f"{layer}.output.LayerNorm")
    inputs = [helper.make_tensor_value_info("pieces", TensorProto.INT64, [1, "length"])]
    outputs = [helper.make_tensor_value_info(states, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())
