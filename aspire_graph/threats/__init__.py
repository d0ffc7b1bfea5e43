"""What could go wrong: plants, the Rule of Two, the threat graph and the strategies that probe it."""
