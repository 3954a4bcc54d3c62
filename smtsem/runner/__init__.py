"""Decides many proofs: in worker processes or on a cluster, and behind a cache."""
