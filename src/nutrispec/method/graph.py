"""A trained network as an ONNX graph, so that predicting needs no PyTorch."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nutrispec.errors import require
from nutrispec.numerics import Array
from nutrispec.parts import Part

_OPSET = 20


@dataclass(frozen=True, eq=False)
class Graph(Part, name="graph"):
    """Called with one array, which it casts to float32. Gives one float32 array, or a tuple of several."""

    onnx: bytes = field(repr=False)

    @classmethod
    def from_torch(cls, module: Any, example: Any, dynamic_axes: Sequence[int] = (0,)) -> Graph:
        """Trace `module`, in evaluation mode and on the CPU, with one example input (array or tensor).

        `dynamic_axes` are the input's axes whose size may vary: (0,) for the batch, (0, 2, 3) for height and
        width too. The module itself is left as it was.
        """
        import copy

        torch, onnx = require("torch", "deep"), require("onnx", "deep")
        written = io.BytesIO()
        with warnings.catch_warnings():
            # The TorchScript exporter is deprecated, but far quicker than its successor.
            warnings.simplefilter("ignore", DeprecationWarning)
            torch.onnx.export(
                copy.deepcopy(module).cpu().eval(),
                (torch.as_tensor(example).detach().float().cpu(),),
                written,
                dynamo=False,
                opset_version=_OPSET,
                input_names=["input"],
                dynamic_axes={"input": {axis: f"axis_{axis}" for axis in dynamic_axes}},
            )
        model = onnx.load_from_string(written.getvalue())
        onnx.helper.strip_doc_string(model)  # these can hold source paths
        return cls(model.SerializeToString())

    def __call__(self, x: Array) -> Any:
        outputs = self._run(x) if isinstance(x, np.ndarray) else self._inline(x)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def __getstate__(self) -> dict[str, bytes]:
        return {"onnx": self.onnx}  # a session cannot be pickled

    def _run(self, x: np.ndarray) -> list[np.ndarray]:
        name = self._session.get_inputs()[0].name
        return list(self._session.run(None, {name: np.ascontiguousarray(x, dtype=np.float32)}))

    def _inline(self, x: Array) -> list[Array]:
        """Splice this graph into the one that ndonnx is tracing."""
        import ndonnx
        import onnx
        import spox

        call = spox.inline(onnx.load_from_string(self.onnx))
        return [ndonnx.asarray(output) for output in call(x.astype(ndonnx.float32).unwrap_spox()).values()]

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0  # 0 is one for each core
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads sleep
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.onnx, options, providers=["CPUExecutionProvider"])
