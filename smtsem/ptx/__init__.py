"""The front end for PTX. What its instructions mean is in `specs/ptx`."""
