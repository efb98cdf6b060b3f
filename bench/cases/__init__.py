"""The cases, a file for each family of operators. bench/case.py says what a file holds."""
