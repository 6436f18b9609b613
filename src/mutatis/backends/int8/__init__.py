"""Linear layers in int8, for x86 processors with VNNI."""
