"""Changes a fitted model as the analyst asks: size limits, then merges, splits and their like."""
