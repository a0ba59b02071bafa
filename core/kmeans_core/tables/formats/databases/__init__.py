"""Reads database files, and the tables and queries of database servers."""
