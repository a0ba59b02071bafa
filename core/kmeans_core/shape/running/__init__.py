"""Evaluates compiled formulas on rows: `runner` prepares the arrays, and `engine` runs DuckDB."""
