"""The clustering methods. They see prepared matrices, never tables."""
