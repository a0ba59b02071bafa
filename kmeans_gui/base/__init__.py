"""Helpers for the whole window: bundled files, colours, and escaping of users' text."""
