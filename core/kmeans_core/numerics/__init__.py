"""Array arithmetic and statistics that depend on neither tables nor clustering methods."""
