"""Finds clusters of any shape that empty space separates ("connected groups")."""
