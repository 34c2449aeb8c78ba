import pytest
import torch

from nutrispec.errors import InputError
from nutrispec.method.device import pick_device


@pytest.mark.parametrize(
    ("cuda", "mps", "wanted"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_a_gpu(monkeypatch, cuda, mps, wanted):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert pick_device("auto").type == wanted
    assert pick_device("cpu").type == "cpu"


def test_absent_and_unknown_devices_are_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=r"no cuda device.*device.*cpu"):
        pick_device("cuda")
    with pytest.raises(InputError, match="Unknown device 'tpu'"):
        pick_device("tpu")
