"""Eight-bit matrix products for an encoder's graph.

ONNX Runtime's own dynamic quantiser takes one scale for a whole batch, so a few large tokens cost all others
their precision, and an image's result depends on its neighbours. Here each token has its own scale.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from nutrispec.errors import require

_WEIGHT_STEPS = 64  # with more, AVX2's 16-bit sums can saturate, and results would differ between processors
_FIRST_BLOCK = 6  # the products of a transformer's first block, whose errors all later blocks magnify
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators


def quantise(source: Path, target: Path, portable: bool = True) -> None:
    """Unless `portable`, the graph is a tenth quicker, and needs ONNX Runtime.

    Of the first block only the last product, which matters most, then stays exact.
    """
    onnx = require("onnx", "deep")
    model = onnx.load(source)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    nodes = []

    def constant(name: str, value: np.ndarray | np.generic) -> str:
        graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def apply(operator: str, inputs: list[str], output: str, **attributes: int | str) -> str:
        nodes.append(onnx.helper.make_node(operator, inputs, [output], **attributes))
        return output

    last = constant("int8.last_axis", np.array([-1], np.int64))
    step = constant("int8.step", np.float32(1 / 127))
    zero = constant("int8.zero", np.uint8(128))
    tiny = constant("int8.tiny", np.float32(1e-12))
    products = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in weights]
    del products[0 if portable else _FIRST_BLOCK - 1 : _FIRST_BLOCK]
    chosen = {node.output[0] for node in products}
    scaled = set()
    for node in graph.node:
        if node.output[0] not in chosen:
            nodes.append(node)
            continue
        (x, w), (y,) = node.input, node.output
        if x not in scaled:
            scaled.add(x)
            top = apply("ReduceMax", [apply("Abs", [x], f"{x}.abs"), last], f"{x}.top")
            unit = apply("Div", [x, apply("Add", [top, tiny], f"{x}.scale")], f"{x}.unit")
            apply("QuantizeLinear", [unit, step, zero], f"{x}.int8")
        matrix = onnx.numpy_helper.to_array(weights[w])
        scale = np.abs(matrix).max(axis=0) / _WEIGHT_STEPS + np.float32(1e-12)
        rounded = constant(f"{y}.weights", np.round(matrix / scale).astype(np.int8))
        if portable:
            sums = apply("MatMulInteger", [f"{x}.int8", rounded, zero], f"{y}.sums")
            floats = apply("Cast", [sums], f"{y}.floats", to=onnx.TensorProto.FLOAT)
            columns = apply("Mul", [floats, constant(f"{y}.scale_out", scale / 127)], f"{y}.columns")
        else:
            inputs = [f"{x}.int8", rounded, step, constant(f"{y}.scale_out", scale), zero]
            columns = apply("MatMulIntegerToFloat", inputs, f"{y}.columns", domain=_RUNTIME)
        apply("Mul", [columns, f"{x}.scale"], y)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in graph.initializer if tensor.name in used]
    smaller = onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, kept)
    operators = [*model.opset_import, *([] if portable else [onnx.helper.make_opsetid(_RUNTIME, 1)])]
    onnx.save(onnx.helper.make_model(smaller, opset_imports=operators, ir_version=model.ir_version), target)
