"""Files that ship with the app, installed as the package `kmeans_resources`."""
