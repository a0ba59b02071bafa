"""`kmeans-cli`, the command line. It loads Qt only to write a report."""
