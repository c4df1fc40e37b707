"""A case several times over, on tensors of its own each time, so that it leaves the caches."""

from dataclasses import dataclass

from . import Array, Case, Expectation


@dataclass(frozen=True)
class Copies:
    case: Case
    times: int

    @property
    def name(self) -> str:
        return f"{self.times} of {self.case.name}"

    @property
    def dtype(self) -> str:
        return self.case.dtype

    def sample(self, output: Array) -> Array:
        return self.case.sample(output)

    def expectation(self) -> Expectation:
        return self.case.expectation()
