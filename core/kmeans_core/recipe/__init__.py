"""Holds every setting of a clustering run (its `Recipe`), and declares each setting once."""
