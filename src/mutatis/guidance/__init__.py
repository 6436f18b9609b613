"""Guided decoding: at each step, a small network moves the model toward the memory's wording.

A prompt holds one or two examples; the guide draws on dozens. It favours a match's token where the
answer so far agrees with that match and the token translates a word of the source, and holds back
one that translates a word which the source lacks.
"""
