"""Helpers for all other packages: arrays, messages, progress, threads, wording, safe writing."""
