"""Questions: the moments at which they are asked, what a respondent is given, and how its reply is read."""
