"""The parts of the window. Each knows the document, and none knows another."""
