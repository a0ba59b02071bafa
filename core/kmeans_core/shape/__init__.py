"""Turns the table as read into the table to cluster, by filters, computed columns and summaries.

`steps` describes each kind of step, `stages` compiles it, and `state` runs one after another.
"""
