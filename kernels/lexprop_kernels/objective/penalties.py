"""The penalties ψ."""

from lexprop_kernels.objective.terms import Penalty, ValueAndDerivatives
from lexprop_kernels.simd.vector import SimdVector, broadcast, log_ratio


class L1(Penalty):
    """ψ(q) = Σ q. It zeroes small entries, and whole vertices far from any seed."""

    def evaluate(self, q: SimdVector, mass: float, label_count: int) -> ValueAndDerivatives:
        return q, broadcast(q, 1), broadcast(q, 0)


class L12(Penalty):
    """ψ(q) = (Σ q)², the exclusive lasso. A vertex's labels compete, so it keeps a few."""

    def evaluate(self, q: SimdVector, mass: float, label_count: int) -> ValueAndDerivatives:
        return q * mass, broadcast(q, 2 * mass), broadcast(q, 0)

    def get_coupling(self) -> float:
        return 2.0


class Ridge(Penalty):
    """ψ(q) = ‖q‖²."""

    def evaluate(self, q: SimdVector, mass: float, label_count: int) -> ValueAndDerivatives:
        return q * q, 2 * q, broadcast(q, 2)


class L2(Penalty):
    """ψ(q) = ‖q − 1/L‖², for L labels."""

    def evaluate(self, q: SimdVector, mass: float, label_count: int) -> ValueAndDerivatives:
        excess = q - 1 / label_count
        return excess * excess, 2 * excess, broadcast(q, 2)

    def get_minimiser(self, label_count: int) -> float:
        return 1 / label_count


class NegativeEntropy(Penalty):
    """ψ(q) = Σ q ln q, on the simplex."""

    def evaluate(self, q: SimdVector, mass: float, label_count: int) -> ValueAndDerivatives:
        log = log_ratio(q, 1)
        return q * log, log + 1, 1 / q

    def get_minimiser(self, label_count: int) -> float:
        return 1 / label_count
