package report

import (
	"strconv"
	"strings"
	"unicode"
)

// Plain returns text on one line that cannot drive a terminal: control characters, and those that
// reorder text, are spelt as escapes.
func Plain(text string) string { return spellControls(text, "") }

func spellControls(text, except string) string {
	unsafe := func(r rune) bool {
		return (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(except, r)
	}
	text = strings.ToValidUTF8(text, string(unicode.ReplacementChar))
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
