"""The map: a scatter plot of the rows, with the clusters' centres.

Start reading at `scatter.py`.
"""
