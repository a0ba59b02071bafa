"""The Summary page, which presents the result for readers: headline, cards, charts and table."""
