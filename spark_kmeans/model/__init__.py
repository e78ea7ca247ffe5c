"""Plain data that the stages hand to each other and that users store."""
