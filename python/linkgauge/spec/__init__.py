"""What the user asks for: options, comparisons, levels and passes."""
