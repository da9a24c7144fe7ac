"""Write corrected pages in the users' formats."""
