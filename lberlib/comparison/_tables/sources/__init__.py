"""Open a data frame, a delimited text file or a workbook as a ``Table``."""
