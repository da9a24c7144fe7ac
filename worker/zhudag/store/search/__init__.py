"""Search and replace over the pages as they arrived, and as reviewers have corrected them."""
