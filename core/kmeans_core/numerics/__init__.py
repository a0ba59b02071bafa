"""Array arithmetic that knows neither tables nor methods."""
