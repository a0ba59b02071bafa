"""Connected groups: clusters of any shape, parted by gaps."""
