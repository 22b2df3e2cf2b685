"""Questions asked of learners and models."""
