"""The work that folds scenes into a branch's memory. No page ever waits for it."""
