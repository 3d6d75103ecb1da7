"""A register of units whose ids last."""
