"""The Summary page: the result as one would hand it to someone else."""
