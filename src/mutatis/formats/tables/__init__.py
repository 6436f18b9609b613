"""CSV, TSV and xlsx: a row a segment, a column a language."""
