"""What the commands print. Text from outside reaches a terminal or a job log only through here."""
