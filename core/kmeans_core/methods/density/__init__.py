"""Density clustering, which leaves sparse rows out as noise."""
