from hypothesis import settings

# Kernels compile on first use, so no example has a deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
