"""The interfaces of the objective's terms, whose methods kernels can call."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import models, overload_method, register_model, typeof_impl

from lexprop_kernels.jit import INLINE_OPTIONS
from lexprop_kernels.simd.vector import SimdVector

ValueAndDerivatives = tuple[SimdVector, SimdVector, SimdVector]
"""A term's value, gradient and Hessian diagonal, for each entry of a measure."""

Derivatives = tuple[SimdVector, SimdVector | np.float32]
"""The gradient and the Hessian diagonal. A constant diagonal is cheaper to sum as a scalar."""


class _Tuple(NamedTuple):
    unused: bool = False  # numba mistakes a method of an empty tuple for a plain function


class _StrategyType(types.NamedTuple):
    pass


class Strategy(_Tuple):
    """A stateless object whose methods are inlined into kernels. Subclass names must be unique.

    Numba specialises a kernel on the class of a named tuple and can cache the result, which it
    cannot do for a jitclass, a closure or a function argument.
    """

    def __init_subclass__(cls) -> None:
        if cls.__base__ is Strategy:
            for member in vars(cls).values():
                if callable(member):
                    _register_method(member)


def _register_method(declared: Callable[..., Any]) -> None:
    @overload_method(_StrategyType, declared.__name__, strict=False, jit_options=INLINE_OPTIONS)
    @wraps(declared)  # numba reads the signature
    def select_implementation(strategy: Any, *arguments: Any) -> Callable[..., Any]:
        return getattr(strategy.instance_class, declared.__name__)


register_model(_StrategyType)(models.TupleModel)
typeof_impl.register(Strategy, lambda value, _: _StrategyType((types.boolean,), type(value)))


class Divergence(Strategy):
    """δ(u, v). Hessians are multiplied by the parameterisation's metric, to be finite near 0."""

    parameterisation: Any  # the coordinates in which δ is nearly quadratic

    def differentiate_edge(self, u: SimdVector, v: SimdVector) -> Derivatives:
        """Return the derivatives of the symmetric δ(u, v) by u, divided by `get_edge_factor`."""
        raise NotImplementedError

    def get_edge_factor(self) -> float:
        """Return the derivatives' constant factor, to apply once a row and not once an edge."""
        raise NotImplementedError

    def get_homogeneity(self) -> float:
        """Return p in δ(tu, tv) = tᵖ δ(u, v). By Euler's theorem, gradients then give δ."""
        raise NotImplementedError

    def evaluate_fidelity(self, u: SimdVector, r: SimdVector) -> ValueAndDerivatives:
        """Return the divergence of u from the target r, and its derivatives by u."""
        raise NotImplementedError


class Penalty(Strategy):
    """ψ(q), for the measure q of one vertex. Its mass is Σ q."""

    def evaluate(self, q: SimdVector, mass: float, label_count: int) -> ValueAndDerivatives:
        """Return each entry's term of ψ and its derivatives, without the coupling."""
        raise NotImplementedError

    def get_coupling(self) -> float:
        """Return ψ's second derivative by the mass: 0 if ψ is separable over labels."""
        return 0.0

    def get_minimiser(self, label_count: int) -> float:
        """Return each entry of the measure that minimises ψ."""
        return 0.0
