"""The panels that compare the current run with other runs, a column or an earlier file."""
