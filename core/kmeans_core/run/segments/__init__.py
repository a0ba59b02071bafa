"""What makes the clusters an analyst's own: size limits, lasting numbers and given names."""
