"""The panels that set this run beside other runs, a column or an earlier file."""
