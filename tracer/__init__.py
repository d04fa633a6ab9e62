"""Events: the monitoring library, the Trace tables and the run folder."""
