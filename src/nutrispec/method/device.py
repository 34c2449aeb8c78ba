"""Where PyTorch trains."""

from typing import Any

from nutrispec.errors import InputError, require
from nutrispec.wording import option


def pick_device(name: str = "auto") -> Any:
    """The `torch.device` for auto, cpu, cuda or mps. `auto` takes a GPU where there is one."""
    torch = require("torch", "deep")
    present = {"cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available, "cpu": lambda: True}
    if name == "auto":
        return torch.device(next(kind for kind, is_present in present.items() if is_present()))
    if name not in present:
        raise InputError(f"Unknown device '{name}'. Choose from: auto, cpu, cuda, mps.")
    if not present[name]():
        raise InputError(
            f"PyTorch {torch.__version__} finds no {name} device. Use {option('options', {'device': 'cpu'})}, "
            f"or install a build of PyTorch for {name}."
        )
    return torch.device(name)
