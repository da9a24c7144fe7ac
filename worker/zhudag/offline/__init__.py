"""Correct files with no broker: into one file, a folder of volumes that can be resumed, or a store."""
