"""What the menus do: opening, saving, exporting and recovering."""
