// Package read turns files and streams into tables: delimited text, LIBSVM, Parquet and xlsx,
// plain or compressed, whole or in batches.
//
// Reading has two stages. A source parses its format into cells: each is a plain number or the
// code of a word, which is any other spelling. Then every distinct word is read once, and the
// evidence of the whole column settles its kind, its decimal mark and its date order.
//
// A fault in the data is a *table.Error. Whatever is left out is named in the table's Notes.
package read
