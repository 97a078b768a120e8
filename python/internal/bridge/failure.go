package bridge

import (
	"errors"
	"regexp"
	"strings"

	"github.com/vgauss/vgauss"
)

// failure names the exception to raise.
type failure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

const (
	valueFailure    = "ValueError"
	systemFailure   = "OSError"
	internalFailure = "RuntimeError"
)

// systemError is a fault of the file system.
type systemError struct{ error }

func explain(err error) *failure {
	if _, ok := errors.AsType[systemError](err); ok {
		return &failure{systemFailure, err.Error()}
	}
	message := inPython(err.Error())
	// Code that is written for scikit-learn looks for its words.
	if fault, ok := errors.AsType[*vgauss.DataError](err); ok {
		if strings.HasSuffix(fault.Cause, "is missing") {
			message = "Input contains NaN: " + message
		} else if strings.HasSuffix(fault.Cause, "is not finite") {
			message = "Input contains or leads to NaN or infinity: " + message
		}
	}
	return &failure{valueFailure, message}
}

var flagPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B--[a-z][a-z-]*|^-n\b`)

// inPython respells the flags that a message names, outside quotes, as parameters.
func inPython(message string) string {
	return flagPattern.ReplaceAllStringFunc(message, func(found string) string {
		if name := strings.TrimLeft(found, "-"); name != found {
			return "`" + strings.ReplaceAll(name, "-", "_") + "`"
		}
		return found
	})
}

// parameterName returns the last name in a path of JSON fields.
func parameterName(path string) string {
	return strings.ToLower(path[strings.LastIndexByte(path, '.')+1:])
}
