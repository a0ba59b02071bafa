"""The report: gathered on a worker, drawn on the GUI thread, written as HTML or PDF."""
