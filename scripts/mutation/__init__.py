"""Scores how well outside evidence pins the definitions down."""
