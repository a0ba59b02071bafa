"""The form behind "One row per customer": its answers, their formulas, and the guess at them."""
