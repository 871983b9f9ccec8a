"""TSV, CSV and Parquet tables, read by DuckDB.

`opening` gives a `Table`, which streams validated columns from text or Parquet. `layout` finds the
columns of an edge table or a lexicon, and `writing` writes such tables.
"""
