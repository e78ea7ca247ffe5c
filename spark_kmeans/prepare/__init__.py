"""Learn from the sample how columns become features."""
