"""From a table and a recipe to the matrix that is clustered."""
