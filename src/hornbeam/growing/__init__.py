"""The kernels that search for splits and grow trees."""
