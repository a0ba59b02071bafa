"""From the source table to the working table: filters, computed columns and summaries."""
