"""What could go wrong: where untrusted text enters, and the Rule of Two."""
