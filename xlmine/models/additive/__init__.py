"""Models that add up one curve or table per input: the additive model, and the scorecard."""
