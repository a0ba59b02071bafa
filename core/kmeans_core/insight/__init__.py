"""Explains a clustering: profiles, names, rules, tests, stability and warnings."""
