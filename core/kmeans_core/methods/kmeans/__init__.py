"""The k-means engine. Start at `engine.py`; docs/engine.md gives the outline.

A clustering's *cost* is the sum of squared distances from the rows to their centres. A *run* is one
set of k centres that is being improved.
"""
