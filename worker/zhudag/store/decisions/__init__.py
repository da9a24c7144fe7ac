"""What reviewers decide, and how it is laid over the edits of any release."""
