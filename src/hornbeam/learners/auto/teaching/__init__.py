"""The teacher, and the distillation set that it labels."""
