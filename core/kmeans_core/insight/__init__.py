"""What a clustering means: profiles, the choice of k, comparisons and rules."""
