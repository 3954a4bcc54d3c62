"""Each command's work, as a function for Python and as the parts that the command line calls.

What runs in a worker imports its needs there, so that the caller loads neither numpy nor Z3.
"""
