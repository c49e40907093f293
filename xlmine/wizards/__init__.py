"""The wizards: Qt pages that fill in a task's request."""
