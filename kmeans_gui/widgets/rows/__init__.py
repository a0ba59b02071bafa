"""The widget that shows a table's rows with their clusters. Start reading at `view.py`."""
