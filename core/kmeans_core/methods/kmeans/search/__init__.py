"""The search for good centres on a sample. Start at `genetic`."""
