"""Finds short rules, such as "Age above 60 and Spend at most 20", that describe each cluster."""
