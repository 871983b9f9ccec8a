"""What is minimised: the models, and the fidelity term of the seeds and the prior."""
