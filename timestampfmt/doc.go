// Package timestampfmt parses and formats times with the patterns of Java's
// SimpleDateFormat, such as "yyyy-MM-dd HH:mm:ss.SSS".
//
// It follows OpenJDK 17 with Locale.US: names are English, weeks start on
// Sunday, dates before 15 October 1582 are Julian, and fields that a pattern
// lacks are those of 1970-01-01 00:00. Two-digit years are 1950 to 2049.
//
// Compile a pattern once. [Pattern.Parse] reads one text; a [Parser] reads a
// feed of them without allocating, and is much faster when each text is close
// in time to the one before.
package timestampfmt

// The work is split in three. Scanning (scan.go) turns a text into calendar
// fields, resolving (resolve.go) turns those into an instant, and a Parser
// (parser.go) skips both for a text that differs from an earlier one only in
// its time of day.
