"""What an expert would point out about a run."""
