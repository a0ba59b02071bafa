"""K-means with limits on the clusters' sizes.

Each cluster gets a *price*, which is added to every row's squared distance from its centre.
Lowering the price draws more rows into a cluster that would be too small.
"""
