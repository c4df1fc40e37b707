"""Each module here is a suite: `run(comparison)` times its cases and prints what they show."""
