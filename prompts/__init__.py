"""The prompts of the planner roles, one Markdown file to a role."""
