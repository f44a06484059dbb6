"""Commands that correct and pin senses."""
