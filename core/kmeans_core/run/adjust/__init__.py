"""Changes a fitted model as the user asks: size limits, edits and moves by hand."""
