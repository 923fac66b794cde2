"""Kernels, and the ways to combine them. `a + b` and `a * b` are kernels too.

Parts that pick out a hyperparameter of the same name share it.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from nextrun.arrays import Floats
from nextrun.models.hyperparameters import Parameterized, Pullback, Values, summed


class Kernel(Parameterized, ABC):
    """`embed` does the work that depends on one set of points alone, so that it can be kept."""

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return self.between(self.embed(a), self.embed(b))

    def __add__(self, other: "Kernel") -> "Kernel":
        return SumKernel(self, other)

    def __mul__(self, other: "Kernel") -> "Kernel":
        return ProductKernel(self, other)

    @abstractmethod
    def embed(self, x: Floats) -> Any: ...

    @abstractmethod
    def between(self, a: Any, b: Any) -> Floats: ...

    @abstractmethod
    def variance(self, a: Any) -> Floats: ...

    @abstractmethod
    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        """The covariances among x, as a new array. The pullback takes a symmetric matrix."""


@dataclass(frozen=True, eq=False)
class SumKernel(Kernel):
    first: Kernel
    second: Kernel

    def at(self, values: Values) -> "SumKernel":
        return SumKernel(self.first.at(values), self.second.at(values))

    def embed(self, x: Floats) -> tuple[Any, Any]:
        return self.first.embed(x), self.second.embed(x)

    def between(self, a: tuple[Any, Any], b: tuple[Any, Any]) -> Floats:
        return self.first.between(a[0], b[0]) + self.second.between(a[1], b[1])

    def variance(self, a: tuple[Any, Any]) -> Floats:
        return self.first.variance(a[0]) + self.second.variance(a[1])

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        (first, by_first), (second, by_second) = self.first.differentiated(x), self.second.differentiated(x)
        return first + second, lambda slope: summed(by_first(slope), by_second(slope))


@dataclass(frozen=True, eq=False)
class ProductKernel(Kernel):
    first: Kernel
    second: Kernel

    def at(self, values: Values) -> "ProductKernel":
        return ProductKernel(self.first.at(values), self.second.at(values))

    def embed(self, x: Floats) -> tuple[Any, Any]:
        return self.first.embed(x), self.second.embed(x)

    def between(self, a: tuple[Any, Any], b: tuple[Any, Any]) -> Floats:
        return self.first.between(a[0], b[0]) * self.second.between(a[1], b[1])

    def variance(self, a: tuple[Any, Any]) -> Floats:
        return self.first.variance(a[0]) * self.second.variance(a[1])

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        (first, by_first), (second, by_second) = self.first.differentiated(x), self.second.differentiated(x)
        return first * second, lambda slope: summed(by_first(slope * second), by_second(slope * first))


@dataclass(frozen=True, eq=False)
class ConstantKernel(Kernel):
    """A variance that is fitted under a name. As a factor, it scales another kernel."""

    name: str
    size: float = 1.0

    def at(self, values: Values) -> "ConstantKernel":
        return ConstantKernel(self.name, math.exp(values[self.name]))

    def embed(self, x: Floats) -> int:
        return len(x)

    def between(self, a: int, b: int) -> Floats:
        return np.full((a, b), self.size)

    def variance(self, a: int) -> Floats:
        return np.full(a, self.size)

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        return self(x, x), lambda slope: {self.name: self.size * slope.sum()}


@dataclass(frozen=True, eq=False)
class ColumnsKernel(Kernel):
    """A kernel of some columns alone."""

    kernel: Kernel
    columns: slice

    def at(self, values: Values) -> "ColumnsKernel":
        return ColumnsKernel(self.kernel.at(values), self.columns)

    def embed(self, x: Floats) -> Any:
        return self.kernel.embed(x[:, self.columns])

    def between(self, a: Any, b: Any) -> Floats:
        return self.kernel.between(a, b)

    def variance(self, a: Any) -> Floats:
        return self.kernel.variance(a)

    def differentiated(self, x: Floats) -> tuple[Floats, Pullback]:
        return self.kernel.differentiated(x[:, self.columns])
