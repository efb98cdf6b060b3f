"""Turns the operator table into headers, entry points, the schema and the operator reference."""
