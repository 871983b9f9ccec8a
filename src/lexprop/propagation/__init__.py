"""From a graph and seeds to a solution: settings, memory, tuning, checkpoints and the solve."""
