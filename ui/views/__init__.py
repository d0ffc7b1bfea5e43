"""One file for each page of the front end."""
