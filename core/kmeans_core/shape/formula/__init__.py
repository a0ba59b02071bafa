"""The formula language: its syntax, and its meaning as a sqlglot tree."""
