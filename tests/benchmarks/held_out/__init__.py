"""Auto's accuracy and steadiness on tables from named packages, half of them kept from tuning."""
