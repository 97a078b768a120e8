//go:build !linux

package main

func wantHugePages() {}
