#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Dates and times as ISO text, in the proleptic Gregorian calendar, counted from 2000-01-01. Years
/// before 1 end in " BC". The years run into the millions, beyond what std::chrono's calendar holds.
/// Parsers throw on anything but what the matching writer produces.
namespace adit {

constexpr int64_t microseconds_per_day = 86'400'000'000;

void append_date(std::string& out, int32_t days);
int32_t parse_date(std::string_view text);

/// 24:00:00 is a valid time.
void append_time(std::string& out, int64_t microseconds);
int64_t parse_time(std::string_view text);

/// `zone` is the text after the time of day: "+00" or nothing.
void append_timestamp(std::string& out, int64_t microseconds, std::string_view zone);
int64_t parse_timestamp(std::string_view text, std::string_view zone);

/// The present as a timestamp in UTC.
int64_t timestamp_now();

}  // namespace adit
