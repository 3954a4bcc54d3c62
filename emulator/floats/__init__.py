"""The float operations of `smtsem.core.floats`, on arrays of bit patterns."""
