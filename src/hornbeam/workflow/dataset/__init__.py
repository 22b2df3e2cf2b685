"""Reading the tables that a model learns from and is used on."""
