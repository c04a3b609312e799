"""Documents as text, pages, papers, spreadsheets and pictures."""
