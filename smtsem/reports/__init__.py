"""Shows results: in the terminal, and as JSON, JUnit XML, GitHub annotations and HTML."""
