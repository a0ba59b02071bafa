"""Carries a result over to a corrected or a later file, and says what changed."""
