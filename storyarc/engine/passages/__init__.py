"""Model-labelled passages, and measuring the analyst on them."""
