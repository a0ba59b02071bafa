"""The two pictures of how the clusters divide as k grows."""
