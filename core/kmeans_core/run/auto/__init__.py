"""Chooses automatically the scaling, the distance and the range of k that suit a table."""
