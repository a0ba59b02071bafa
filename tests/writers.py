"""Writes the files that pandas cannot."""

import struct
from datetime import datetime

import pandas as pd
import pyreadstat
import xlwt


def write_xls(frame, path):
    book, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    sheet = book.add_sheet("Sheet1")
    for row, cells in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for column, cell in enumerate(cells):
            if isinstance(cell, datetime):
                sheet.write(row, column, cell, dated)
            elif not pd.isna(cell):
                sheet.write(row, column, cell)
    book.save(path)


def write_damaged_sav(path):
    """An SPSS file whose value labels belong to no variable, on which pyreadstat crashes."""
    data = pd.DataFrame({"age": [30, 40], "sex": [1, 2]})
    pyreadstat.write_sav(data, path, variable_value_labels={"sex": {1: "Male", 2: "Female"}})
    owners = struct.pack("<3i", 4, 1, 2)  # the record's type, a count of variables, their places
    path.write_bytes(path.read_bytes().replace(owners, struct.pack("<3i", 4, 1, 0)))
