"""`kmeans-cli`: the window's work without a window. Only a report loads Qt."""
