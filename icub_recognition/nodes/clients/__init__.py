"""Programs that talk to the running nodes: `talk`, `doctor` and `demo`."""
