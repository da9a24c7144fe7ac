"""Trained models as folders: reading one, finding one, and the one that ships with zhudag."""
