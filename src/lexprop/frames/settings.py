"""The settings of a frame experiment. Nothing heavy is imported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrameSettings:
    """The objective and the pruning of a lexicon. Unset values are tuned on held-out targets.

    Parameters
    ----------
    model, mu, lam
        As in `Settings`.
    top, threshold, min_mass
        As in `Cut`. If `top` is set, `threshold` is not tuned.
    max_entries
        The maximum size of a tuned lexicon, including the seeds' entries.
    """

    model: str = "ujsf-l12"
    mu: float | None = None
    lam: float | None = None
    top: int | None = None
    threshold: float | None = None
    min_mass: float | None = None
    max_entries: int = 45_000
