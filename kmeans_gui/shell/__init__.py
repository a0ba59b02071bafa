"""The application, its window, its menus and the layout of the panels."""
