"""Finds the cheapest instructions for a lane shuffle or a bitwise function, and proves them."""
