"""The divergences δ."""

import numpy as np

from lexprop_kernels.objective.parameterisations import (
    IdentityParameterisation,
    SqrtParameterisation,
)
from lexprop_kernels.objective.terms import Derivatives, Divergence, ValueAndDerivatives
from lexprop_kernels.simd.vector import SimdVector, broadcast, log_ratio


class Gaussian(Divergence):
    """δ(u, v) = ‖u − v‖²."""

    parameterisation = IdentityParameterisation()

    def differentiate_edge(self, u: SimdVector, v: SimdVector) -> Derivatives:
        return u - v, np.float32(1)

    def get_edge_factor(self) -> float:
        return 2.0

    def get_homogeneity(self) -> float:
        return 2.0

    def evaluate_fidelity(self, u: SimdVector, r: SimdVector) -> ValueAndDerivatives:
        return (u - r) * (u - r), 2 * (u - r), broadcast(u, 2)


class EntropicDivergence(Divergence):
    parameterisation = SqrtParameterisation()

    def get_edge_factor(self) -> float:
        return 0.5

    def get_homogeneity(self) -> float:
        return 1.0


class JensenShannon(EntropicDivergence):
    """δ(u, v) = ½ Σ [u ln(u/m) + v ln(v/m)], with m = (u + v)/2."""

    def differentiate_edge(self, u: SimdVector, v: SimdVector) -> Derivatives:
        # The Hessian is taken at u = v, which is its maximum in √u and needs no division.
        return log_ratio(u + u, u + v), np.float32(0.5)

    def evaluate_fidelity(self, u: SimdVector, r: SimdVector) -> ValueAndDerivatives:
        log = self.differentiate_edge(u, r)[0]
        return 0.5 * (u * log + r * self.differentiate_edge(r, u)[0]), 0.5 * log, 0.5 * r / (u + r)


class KullbackLeibler(EntropicDivergence):
    """δ(u, v) = ½ [KL(u‖v) + KL(v‖u)] on an edge, and KL(r‖u) at a seed."""

    def differentiate_edge(self, u: SimdVector, v: SimdVector) -> Derivatives:
        log, ratio = log_ratio(u, v), v / u
        return log + (1 - ratio), 1 + ratio

    def evaluate_fidelity(self, u: SimdVector, r: SimdVector) -> ValueAndDerivatives:
        return r * log_ratio(r, u), 0 - r / u, r / u
