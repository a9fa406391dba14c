"""What Fixgate adds to a LangGraph server: the guard, incidents and the review page."""
