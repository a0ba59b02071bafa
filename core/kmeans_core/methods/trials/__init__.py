"""Chooses k and the distance automatically, by trial clusterings of a sample.

`sample` fits the trials, `trial` measures each, `choice` ranks them and `choose_k` gives k.
"""
