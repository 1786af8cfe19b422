"""The paper's experiments on public data sets, and fine-tuning."""
