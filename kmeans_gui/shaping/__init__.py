"""The dialogs and menus that shape the table and set its columns."""
