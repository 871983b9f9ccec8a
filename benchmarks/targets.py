"""The speed targets, and the table that compares the measurements with them."""

from typing import NamedTuple

from pages import format_ratio, read_rows, replace_table


class Target(NamedTuple):
    """Speedups over `comparison`. If the target is the lower number, both are maximum slowdowns."""

    task: str
    comparison: str
    required_speedup: float
    target_speedup: float

    @property
    def is_slowdown(self):
        return self.target_speedup < self.required_speedup

    def format_row(self, measured="not measured", status=""):
        prefix = "within " if self.is_slowdown else ""
        limits = (f"{prefix}{limit:,g}x" for limit in (self.required_speedup, self.target_speedup))
        return [self.task, self.comparison, *limits, measured, status]

    def get_status(self, ratios):
        """Return the strictest limit that all `ratios` meet."""
        sign = -1 if self.is_slowdown else 1
        worst = min(sign * ratio for ratio in ratios)
        if worst >= sign * self.target_speedup:
            return "the target"
        return "the requirement" if worst >= sign * self.required_speedup else "**neither**"


TARGETS = {
    "baseline": Target("time to pass the baseline's F, eight models", "the baseline", 200, 1000),
    "tao": Target("the same, beside TAO's time to pass it", "PETSc TAO", 40, 100),
    "tao's F": Target("time to pass the F of TAO's 100 iterations", "PETSc TAO", 40, 100),
    "scaled tao": Target("time to pass the baseline's F", "TAO in our scaled variables", 40, 100),
    "propagate": Target("whole `propagate`, converged, eight models", "the baseline", 50, 100),
    "spreading": Target("whole `spreading`, the same labels on 99%", "`LabelSpreading`", 8, 20),
    "graphlearning": Target("whole `harmonic` and `poisson`", "GraphLearning", 15, 50),
    "diffusion": Target("the accuracy of `DiffusionClassifier`", "scikit-network", 3, 10),
    "Gaussian": Target("a Gaussian sweep", "copying its bytes", 2.5, 1.5),
    "Jensen-Shannon": Target("a Jensen-Shannon sweep", "copying its bytes", 8, 3),
    "crf": Target("supervised first-order CRF, at most the same error", "CRFsuite", 2, 5),
    "edges": Target("an edge table into a graph", "pandas with SciPy", 2, 5),
    "lexicon": Target("writing a lexicon", "pandas", 2, 5),
}


def record_ratios(docs, name, ratios):
    """Update the row of the target `name`, and keep the other rows."""
    target = TARGETS[name]
    measured = " to ".join(dict.fromkeys(map(format_ratio, (min(ratios), max(ratios)))))
    rows = {row[0]: row for row in read_rows(docs, "targets")}
    rows[target.task] = target.format_row(measured, target.get_status(ratios))
    header = "task", "compared with", "required", "target", "measured", "meets"
    table = [rows.get(target.task, target.format_row()) for target in TARGETS.values()]
    replace_table(docs, "targets", header, table)
