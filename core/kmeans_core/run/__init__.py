"""From a table and a recipe to a result, and all that can be asked of it."""
