"""The quality report, as one HTML file, and its charts."""
