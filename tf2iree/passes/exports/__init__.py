"""What the artifact offers and stores: functions, signatures, variables and weights."""
