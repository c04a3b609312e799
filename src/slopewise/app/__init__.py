"""The browser app: a page that edits a stored analysis, a guarded server, and a worker."""
