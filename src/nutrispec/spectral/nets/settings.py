"""The options that the networks share."""

from dataclasses import dataclass

from nutrispec.errors import InputError, check_range
from nutrispec.method import Doubt
from nutrispec.wording import option

_MOST_LAYERS = 16  # with `_MOST_UNITS`, far past what helps; they stop a slip from filling the memory
_MOST_UNITS = 4096
_USUAL_ACCEPTANCE = (
    0.95  # the paper gives no share for a network without a threshold; this is the customary one
)


@dataclass(frozen=True)
class NetworkSettings:
    hidden: tuple[int, ...] = (96,)  # units in each ReLU layer
    members: int = 3  # networks from different starts, which are averaged
    epochs: int | None = None  # by default 20, but from 300 to 6,000 steps
    batch_size: int = 64
    learning_rate: float = 0.02
    weight_decay: float = 1.0  # AdamW's; it fades in proportion past 1,000 rows
    device: str = "cpu"  # networks this small gain nothing from a GPU

    def __post_init__(self) -> None:
        sized = all(1 <= units <= _MOST_UNITS for units in self.hidden)
        if not (sized and 1 <= len(self.hidden) <= _MOST_LAYERS):
            raise InputError(
                f"The option hidden is {self.hidden}. Give 1 to {_MOST_LAYERS} layers of 1 to {_MOST_UNITS} units, "
                f"as in {option('options', {'hidden': '128,64'})}."
            )
        check_range("members", self.members, 1, 64)
        check_range("epochs", self.epochs, 1, 1_000_000)
        check_range("batch_size", self.batch_size, 1, 65_536)
        check_range("learning_rate", self.learning_rate, 1e-9)
        check_range("weight_decay", self.weight_decay, 0)


@dataclass(frozen=True)
class RejectingSettings(NetworkSettings):
    threshold: float | None = None  # reject above this doubt
    acceptance: float | None = None  # or: the share of held-out training scans to accept

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("threshold", self.threshold, 1e-9)
        check_range("acceptance", self.acceptance, 0.01, 1)
        if self.threshold is not None and self.acceptance is not None:
            raise InputError("The options threshold and acceptance both set where to reject. Give only one.")

    def doubt(self, name: str, reason: str, sweep: bool = False) -> Doubt:
        """These options as `trust` takes them. With `sweep`, the paper's sweep stands in where neither is set."""
        return Doubt(
            f"{reason}; repeat it, or measure the food another way",
            name,
            self.threshold,
            self.acceptance or _USUAL_ACCEPTANCE,
            sweep=sweep and self.threshold is None and self.acceptance is None,
        )
