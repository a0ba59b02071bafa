"""Has a database run the steps on a table that is too large to fetch (query pushdown)."""
