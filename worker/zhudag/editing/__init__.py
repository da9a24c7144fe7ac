"""From the model's predictions to edits of the text as it arrived."""
