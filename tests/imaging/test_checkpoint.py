import pytest

torch = pytest.importorskip("torch")

from nutrispec.imaging.learning.checkpoint import Checkpoint  # noqa: E402


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"junk\n",
        lambda data: data[: len(data) // 2],
        lambda data: data[:20_000] + b"\x7f" + data[20_001:],
    ],
    ids=["empty", "text", "cut short", "one byte of a weight"],
)
def test_a_damaged_checkpoint_starts_afresh(tmp_path, damage):
    torch.save({"net": {"weight": torch.ones(10_000)}}, path := tmp_path / "state.pt")
    assert Checkpoint(path).states["net"]["weight"].sum() == 10_000
    path.write_bytes(damage(path.read_bytes()))
    assert Checkpoint(path).states == {}
