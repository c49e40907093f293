"""The sheets of gradient boosting, the additive model and the scorecard."""
