"""Lists the functions that a user can type, for completion and for error messages."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Function:
    usage: str
    meaning: str
    summary_only: bool = False

    @property
    def name(self) -> str:
        return self.usage.partition("(")[0]


CATALOG = {
    function.name: function
    for function in (
        Function("if(condition, then, otherwise)", "One value or the other"),
        Function("ifblank(value, instead)", "The first value that is not blank"),
        Function("isblank(value)", "Whether the value is blank"),
        Function("blank()", "No value"),
        Function("sum(a, b, …)", "The total, without blanks"),
        Function("mean(a, b, …)", "The mean, without blanks"),
        Function("min(a, b, …)", "The lowest or earliest"),
        Function("max(a, b, …)", "The highest or latest"),
        Function("count(a, b, …)", "How many are not blank"),
        Function("distinct(value)", "How many different values", summary_only=True),
        Function("sum_once(number, order)", "The total, once for each order", summary_only=True),
        Function("exact(value)", "For distinct and zscore: c8x and C8X are two values"),
        Function("loose(value)", "For distinct and zscore: c8x and C8X are one value"),
        Function("median(number)", "The middle value", summary_only=True),
        Function("stdev(number)", "The sample standard deviation", summary_only=True),
        Function("only(value)", "The value, if the rows agree on it", summary_only=True),
        Function("mode(value)", "The commonest value", summary_only=True),
        Function("first(value, by)", "The value at the earliest date or number", summary_only=True),
        Function("last(value, by)", "The value at the latest date or number", summary_only=True),
        Function("percentile(number, share)", "As in percentile(x, 90%)", summary_only=True),
        Function("among(summary, condition)", "A summary of some rows only", summary_only=True),
        Function("overall(summary)", "In a spread, a summary of all rows", summary_only=True),
        Function("days_since(date, until)", "Days to the last date in the file, or to until"),
        Function("years_since(date, until)", "Years from a date, or from a year such as 1957"),
        Function("latest(date_column)", "The last day in that column of the file"),
        Function("year(date)", "The year"),
        Function("month(date)", "The month, from 1 to 12"),
        Function("day(date)", "The day of the month"),
        Function("weekday(date)", "From 1 for Monday to 7 for Sunday"),
        Function("week(date)", "The ISO week of the year, from 1 to 53"),
        Function("hour(date)", "The hour, from 0 to 23"),
        Function("date(date)", "The date without its time of day"),
        Function("zscore(number, group, …)", "Standard deviations from the group's mean"),
        Function("ntile(number, bands)", "Bands with equally many rows; 1 is the lowest"),
        Function("has_option(list, 'option', ';')", "Whether a cell's list has this option"),
        Function("round(number, decimals)", "Rounded, with halves away from zero"),
        Function("floor(number)", "Rounded down"),
        Function("ceiling(number)", "Rounded up"),
        Function("abs(number)", "Without its sign"),
        Function("sqrt(number)", "The square root"),
        Function("ln(number)", "The natural logarithm"),
        Function("log10(number)", "The logarithm to base 10"),
        Function("exp(number)", "e to this power"),
        Function("power(number, exponent)", "The same as number ^ exponent"),
        Function("left(text, length)", "The first characters"),
        Function("right(text, length)", "The last characters"),
        Function("number(text_column)", "The numbers in a column that was read as text"),
        Function("legacy(formula)", "As older projects worked it out"),
    )
}
OTHER_NAMES = {"average": "mean", "avg": "mean", "coalesce": "ifblank", "int": "floor"}
NO_CLOCK = "A formula never reads the clock. Write a date such as '2024-12-31', or use latest(…)."
# Hints for users who type a spreadsheet function that this language lacks.
ADVICE = {
    "today": NO_CLOCK,
    "now": NO_CLOCK,
    "log": "Write ln for the natural logarithm, or log10.",
    "sumif": "Write it as in: sum(if(Region = 'North', Sales)).",
    "countif": "Write it as in: count(Region = 'North').",
    "datedif": "Use days_since or years_since.",
    "iferror": "Where a formula has no answer it gives a blank, so use ifblank.",
    "rows": "A list of rows is a filter of its own, as in: not rows('3, 10-12').",
}
