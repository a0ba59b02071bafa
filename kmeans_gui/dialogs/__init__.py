"""The app's dialogs, and the context menu of a cluster."""
