"""Segmentation and normalisation, shared by training and serving."""
