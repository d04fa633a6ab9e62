"""The file format NAME.loom.yaml."""
