"""From a batch's arrays to links."""
