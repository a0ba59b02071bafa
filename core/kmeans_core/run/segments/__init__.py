"""Keeps the clusters' numbers, names and edits through reruns, and shows how clusters divide."""
