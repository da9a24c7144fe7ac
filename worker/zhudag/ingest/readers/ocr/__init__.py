"""The formats that OCR engines write."""
