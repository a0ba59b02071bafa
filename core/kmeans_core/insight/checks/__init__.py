"""Checks a run for common problems, and reports them as notices."""
