"""The formula language: its parser, and its compiler to sqlglot expression trees."""
