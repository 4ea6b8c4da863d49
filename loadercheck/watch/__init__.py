"""`loadercheck watch`: a user's job, followed from outside. It ends as it would without us."""
