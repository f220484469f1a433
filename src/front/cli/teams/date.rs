//! The value of `--since`.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

/// Seconds since 1970. A date or time without an offset is local.
pub fn parse(text: &str) -> Result<i64, String> {
    let text = text.trim();
    let now = ZonedDateTime::now();
    let local = |time: DateTime| time.to_zoned_datetime(now.time_zone().clone());
    let moment = match text {
        "today" => now.start_of_day(),
        "yesterday" => now.yesterday().and_then(|day| day.start_of_day()),
        _ => (text
            .parse::<Timestamp>()
            .map(|time| time.to_zoned_datetime(now.time_zone().clone())))
        .or_else(|_| text.parse().and_then(local))
        .or_else(|_| {
            text.parse::<Span>()
                .and_then(|span| now.checked_sub(span.abs()))
        }),
    };
    moment
        .map(|moment| moment.timestamp().as_second())
        .map_err(|_| {
            "give a date such as 2027-01-31, a span such as \"3 days ago\", today or yesterday"
                .into()
        })
}
