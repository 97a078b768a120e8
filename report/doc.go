// Package report shows models and their results to people: as text for a terminal, as CSV, and as
// a page with pictures. Text from a user's file stays text in each.
package report
