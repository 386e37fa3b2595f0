"""What the owner of a campaign sees and decides."""
