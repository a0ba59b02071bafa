"""Makes a typing tool: a workbook whose formulas assign new people to the segments."""
