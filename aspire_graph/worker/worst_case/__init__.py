"""The worst-case model, which does all that planted text asks."""
