"""Writes an encoder as an ONNX graph, in float32 or in int8."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper

_OPSET = 17
_MICROSOFT = "com.microsoft"
_MIN_EMBEDDING_ROWS = 2_048
"""Tables of positions are smaller, and stay exact."""


class _Vectors(torch.nn.Module):
    """Ids in, vectors out. There is no mask, because scoring never pads."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.network(input_ids=ids)[0]


def export_float(network: torch.nn.Module, path: Path) -> None:
    axes = {0: "windows", 1: "pieces"}
    with warnings.catch_warnings(action="ignore"):  # The graph is checked by its results instead.
        torch.onnx.export(
            _Vectors(network).eval(),
            (torch.full((2, 7), 5),),
            path,
            input_names=["ids"],
            output_names=["vectors"],
            dynamic_axes={"ids": axes, "vectors": axes},
            opset_version=_OPSET,
            dynamo=False,
        )


def quantize(source: Path, path: Path) -> None:
    """Store each weight matrix in int8 with a scale per column, and embeddings with one per row.

    Activations get a scale per piece. ONNX Runtime's own dynamic quantisation takes one for the
    whole batch, which is coarser and makes a sentence's result depend on its neighbours.
    """
    model = onnx.load(source)
    graph = _Rewriter({tensor.name: tensor for tensor in model.graph.initializer})
    for node in model.graph.node:
        if node.op_type == "MatMul" and graph.rows_of(node.input[1]):
            graph.add_product(node.input[0], node.input[1], node.output[0])
        elif node.op_type == "Gather" and graph.rows_of(node.input[0]) >= _MIN_EMBEDDING_ROWS:
            graph.add_look_up(node.input[0], node.input[1], node.output[0])
        else:
            graph.nodes.append(node)
    used = {name for node in graph.nodes for name in node.input}
    tensors = [tensor for name, tensor in graph.tensors.items() if name in used]
    rewritten = helper.make_graph(
        graph.nodes, "encoder", model.graph.input, model.graph.output, tensors
    )
    opsets = [*model.opset_import, helper.make_opsetid(_MICROSOFT, 1)]
    onnx.save(helper.make_model(rewritten, opset_imports=opsets, ir_version=model.ir_version), path)


class _Rewriter:
    """Collects the nodes and the constants of the new graph."""

    def __init__(self, tensors: dict[str, TensorProto]) -> None:
        self.tensors = tensors
        self.nodes: list[NodeProto] = []
        self._quantized: dict[str, tuple[str, str]] = {}

    def rows_of(self, name: str) -> int:
        """Zero unless `name` is a constant matrix of floats."""
        tensor = self.tensors.get(name)
        is_matrix = tensor and len(tensor.dims) == 2 and tensor.data_type == TensorProto.FLOAT
        return self.tensors[name].dims[0] if is_matrix else 0

    def add_product(self, values: str, matrix: str, output: str) -> None:
        if values not in self._quantized:  # Queries, keys and values share theirs.
            self._quantized[values] = self._quantize_pieces(values)
        codes, scales = self._quantized[values]
        weights, weight_scales = self._quantize_constant(matrix, axis=0)
        inputs = codes, weights, self._constant(np.float32(1)), self._constant(weight_scales[0])
        product = self._node(
            "MatMulIntegerToFloat", *inputs, self._constant(np.uint8(128)), domain=_MICROSOFT
        )
        self.nodes.append(helper.make_node("Mul", [product, scales], [output]))

    def add_look_up(self, table: str, ids: str, output: str) -> None:
        codes, scales = self._quantize_constant(table, axis=1)
        rows = self._node("Cast", self._node("Gather", codes, ids), to=TensorProto.FLOAT)
        row_scales = self._node("Gather", self._constant(scales), ids)
        self.nodes.append(helper.make_node("Mul", [rows, row_scales], [output]))

    def _quantize_pieces(self, values: str) -> tuple[str, str]:
        """Unsigned codes around 128, which x86 multiplies fastest, and each piece's scale."""
        largest = self._node("ReduceMax", self._node("Abs", values), axes=[-1])
        largest = self._node("Max", largest, self._constant(np.float32(1e-12)))
        scales = self._node("Div", largest, self._constant(np.float32(127)))
        scaled = self._node("Mul", values, self._node("Reciprocal", scales))
        unit, zero = self._constant(np.float32(1)), self._constant(np.uint8(128))
        return self._node("QuantizeLinear", scaled, unit, zero), scales

    def _quantize_constant(self, name: str, axis: int) -> tuple[str, np.ndarray]:
        matrix = numpy_helper.to_array(self.tensors[name])
        scales = np.maximum(np.abs(matrix).max(axis=axis, keepdims=True), 1e-12) / 127
        return self._constant(np.rint(matrix / scales).astype(np.int8)), scales

    def _constant(self, value: np.ndarray | np.generic) -> str:
        name = f"int8/constant{len(self.tensors)}"
        self.tensors[name] = numpy_helper.from_array(np.asarray(value), name)
        return name

    def _node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"int8/{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output
