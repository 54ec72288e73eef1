"""Why each mention got its answer. Nothing here runs unless an explanation is asked for."""
