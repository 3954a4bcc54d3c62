"""Decides whether terms are true in every lane, by asking a solver small questions or none."""
