"""The computations behind the features."""
