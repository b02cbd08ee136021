"""The release, in a module that any other can import without importing the public API."""

__version__ = "0.1.0"
