"""The review page: a JSON API over the store, and the static files that use it."""
