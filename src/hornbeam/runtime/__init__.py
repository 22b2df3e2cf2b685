"""What every layer needs from the machine: compiled kernels, threads, progress, safe output."""
