"""A job from its run folder's choice to its findings, whoever wrote its sources."""
