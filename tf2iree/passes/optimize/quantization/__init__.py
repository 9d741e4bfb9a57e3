"""What the passes for low precision share."""
