"""Auto's evidence: trial clusterings of a sample, at each k and in each distance.

`sample` fits the trials, `trial` measures each, `choice` ranks them and `choose_k` gives k.
"""
