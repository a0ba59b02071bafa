"""Writes the PDF report: `blocks` draws horizontal strips, and `document` puts them on pages."""
