"""Every choice that goes into a run, and each setting declared once."""
