// Package chart lays out plots for a web page. Shapes become SVG paths in a square of 1000 units,
// which the page stretches to any width, and text gets positions in percent, so that it keeps its size.
package chart
