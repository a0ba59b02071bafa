"""The commands behind the menus: opening, saving, exporting and crash recovery."""
