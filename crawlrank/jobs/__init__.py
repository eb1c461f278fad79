"""What each verb does on one file: a folder or a file for each."""
