"""The report as a PDF: `blocks` draws strips of a page, and `document` deals them out."""
