"""XLIFF 1 and 2, with the dialects of Trados and memoQ."""
