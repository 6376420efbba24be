"""Speed, memory and accuracy, as ratios to a peer in the same run."""
