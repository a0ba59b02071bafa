"""The recipe, which holds every choice of a run, and the declaration of each setting."""
