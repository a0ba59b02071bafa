"""Renders the core's description of a report as a web page, a PDF, slides or a workbook."""
