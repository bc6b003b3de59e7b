"""Convert an untidy file or data frame to features, labels and groups.

1. ``sources`` opens a file or frame as a ``Table``, which knows each row's number in the file.
2. ``columns`` chooses one of the ``parsers`` for each column. A parser never raises: it returns
   the values, and flags the cells that it could not read.
3. For training, ``dataset`` collects a ``Problem`` for each flag and for each doubt of ``labels``,
   ``sentinels``, ``identifiers`` and ``grouping``. It raises one error that lists them all, or
   returns the data with its ``TableSchema``.
4. For scoring, ``new_rows`` applies that schema, and turns the same flags into a note per row.
"""
