"""The pages that several wizards share."""
