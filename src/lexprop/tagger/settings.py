"""The settings of a tagger's training. Nothing heavy is imported."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from lexprop.errors import InputError, format_parameter
from lexprop.propagation.settings import NON_NEGATIVE, POSITIVE

METHODS = ("joint", "crf", "gp", "gp-crf")
FEATURE_SETS = ("default", "paper")
REGULARISERS = {"laplacian": "ugf-l1", "jensen-shannon": "ujsf-l1"}  # a model with that divergence
EDGE_WEIGHTINGS = ("balanced", "cosine")
DECODERS = ("posterior", "viterbi")
_DOMAINS = {"sigma": POSITIVE, "rounds": POSITIVE, "lam": NON_NEGATIVE, "sharpness": NON_NEGATIVE}


@dataclass(frozen=True)
class TaggerSettings:
    """The method, features and hyperparameters of `train_tagger`.

    Parameters
    ----------
    method
        `joint`, or a baseline: `crf`, `gp` (graph propagation) or `gp-crf` (a CRF on its output).
    features, encoder
        `default` or `paper`; and a Hugging Face model's name or directory, to add its vectors.
    regulariser, weights
        The edges' divergence (`jensen-shannon`, `laplacian`) and weights (`balanced`, `cosine`).
    order, sigma
        The CRF's Markov order, 1 or 2, and the standard deviation of the prior on its weights.
    lam, sharpness
        The coefficients of the graph term, and of the term that favours confident, balanced tags.
    rounds
        The number of rounds of an E-step and an M-step.

    Raises
    ------
    InputError
        If a value is out of range.
    """

    method: str = "joint"
    features: str = "default"
    encoder: str | None = None
    regulariser: str = "jensen-shannon"
    weights: str = "balanced"
    order: int = 1
    sigma: float = 1.5
    lam: float = 1.0
    sharpness: float = 1.0
    rounds: int = 5

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """Return the publication's features, graph and constants, with `changes` applied."""
        paper: dict[str, Any] = {"features": "paper", "regulariser": "laplacian", "order": 2}
        paper |= {"weights": "cosine", "sigma": 100.0, "lam": 1.0, "sharpness": 0.0, "rounds": 10}
        return cls(**paper | changes)

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("features", self.features, FEATURE_SETS)
        check_choice("regulariser", self.regulariser, REGULARISERS)
        check_choice("weights", self.weights, EDGE_WEIGHTINGS)
        check_choice("order", self.order, (1, 2))
        for name, (description, contains) in _DOMAINS.items():
            if not contains(value := getattr(self, name)):
                raise InputError(f"{format_parameter(name)} must be {description}, not {value}")

    def to_json(self) -> dict[str, Any]:
        """Return the stored form."""
        model = {"method": self.method, "features": self.features, "encoder": self.encoder}
        graph = {"regulariser": self.regulariser, "weights": self.weights}
        crf = {"order": self.order, "sigma": self.sigma}
        joint = {"lam": self.lam, "sharpness": self.sharpness, "rounds": self.rounds}
        return {**model, **graph, **crf, **joint}


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise an `InputError` unless the parameter `name` has one of the values in `choices`."""
    if value not in choices:
        expected = ", ".join(map(str, choices))
        raise InputError(f"{format_parameter(name)} must be one of {expected}, not {value!r}")
