"""The add-in: building and installing it, the doctor, the launcher and worksheet functions."""
