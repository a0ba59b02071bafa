"""K-means with limits on the clusters' sizes, by a price for each cluster."""
