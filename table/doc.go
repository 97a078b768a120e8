// Package table holds data in memory as named, typed columns. It is what the readers produce and
// what a model is fitted to and predicts from.
package table
