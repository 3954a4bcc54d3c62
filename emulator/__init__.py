"""The numpy value domain: batches of concrete waves."""
