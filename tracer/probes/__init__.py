"""The two files through which a running job is probed: the orders that it reads, and the reports that it writes."""
