"""The graph-regularised CRF tagger of He, Gillenwater and Taskar (2013)."""
