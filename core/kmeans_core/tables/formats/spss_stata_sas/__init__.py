"""Reads the files of SPSS, Stata and SAS, and writes those of SPSS and Stata."""
