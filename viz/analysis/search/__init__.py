"""The search for a running job's bottleneck. It sees only reports and gives only wishes, so it needs no job."""
