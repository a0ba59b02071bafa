"""Turns the source table into the working table, by filters, computed columns and summaries.

`steps` describes each kind of step, `stages` compiles it, and `state` runs one after another.
"""
