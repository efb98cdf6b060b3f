"""What the oracles share: number rules, drawing and running calls, and judging results."""
