"""Writes steps as SQL, for a database to run them and for the query that labels its rows."""
